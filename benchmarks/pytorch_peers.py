"""Scoring a table as a user of PyTorch would: the peers of scoring.py. Needs torch and transformers, not mmdoc.

Usage: pytorch_peers.py siglip|siglip-sentences|clip TABLE.csv. Prints one cosine for each row.
"""

import csv
import re
import sys
from pathlib import Path

import torch
import transformers
from PIL import Image

SIGLIP = "google/siglip-base-patch16-224"
BATCH_SIZE = 16


@torch.inference_mode()
def main(peer: str, table: Path) -> None:
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    processor = transformers.AutoProcessor.from_pretrained(SIGLIP)
    if peer == "clip":  # ViT-B/32, as in CLIPScore. Random weights and another tokeniser take the same time.
        model = transformers.CLIPModel(transformers.CLIPConfig()).eval()
        padding = {"padding": "longest", "max_length": 77}
    else:
        model = transformers.AutoModel.from_pretrained(SIGLIP).eval()
        padding = {"padding": "max_length", "max_length": 64}

    def unit(output: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(getattr(output, "pooler_output", output))

    def embed_texts(texts: list[str]) -> torch.Tensor:
        ids = processor(text=texts, truncation=True, return_tensors="pt", **padding)["input_ids"]
        return torch.cat([unit(model.get_text_features(input_ids=part)) for part in ids.split(BATCH_SIZE)])

    for start in range(0, len(rows), BATCH_SIZE):
        batch = rows[start : start + BATCH_SIZE]
        pictures = [Image.open(table.parent / row["image"]).convert("RGB") for row in batch]
        seen = unit(model.get_image_features(**processor(images=pictures, return_tensors="pt")))
        # Without `-sentences`, a text is cut at the model's limit, as CLIPScore cuts it.
        split = peer.endswith("-sentences")
        texts = [re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n+", row["text"]) if split else [row["text"]] for row in batch]
        said = embed_texts([sentence for text in texts for sentence in text]).split(list(map(len, texts)))
        for picture, sentences in zip(seen, said, strict=True):
            print(f"{(sentences @ picture).max():.5f}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
