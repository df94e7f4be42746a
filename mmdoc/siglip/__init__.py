"""SigLIP (Zhai et al. 2023), frozen: pictures and sentences in, unit vectors out."""

from mmdoc.hub import HubModel

SIGLIP = HubModel(
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    remedy="copy it to a folder and name that in MMDOC_SIGLIP",
)
IMAGE_SIZE = 224
TEXT_LENGTH = 64
