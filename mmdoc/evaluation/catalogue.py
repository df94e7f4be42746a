"""The experiments of the thesis's table 5.1, in its order, and the controls that we add."""

from typing import Literal, NamedTuple


class Network(NamedTuple):
    loss: Literal["cross_entropy", "distance_aware"]
    sc: Literal["multiclass", "regression"]
    pairs: Literal["all", "photographs", "judged"] = "all"


FIRST = "E_MC^CE"
WITHOUT_COCO = "E_MC^CE without COCO"
SOURCE_AND_LENGTH = "source and length"
SVM_ON_AUTOENCODER, SVM_ON_CLASSIFIER = "E_SVM^AE", "E_SVM^C"
MAJORITY, UNIFORM, BY_SHARE = "E_RAND^MF", "E_RAND^UD", "E_RAND^LD"

_KINDS = {
    FIRST: Network("cross_entropy", "multiclass"),
    "E_MC^DA": Network("distance_aware", "multiclass"),
    "E_R^CE": Network("cross_entropy", "regression"),
    "E_R^DA": Network("distance_aware", "regression"),
}
_THESIS_NETWORKS = _KINDS | {f"P{name}": kind._replace(pairs="photographs") for name, kind in _KINDS.items()}
NETWORKS = _THESIS_NETWORKS | {WITHOUT_COCO: _KINDS[FIRST]._replace(pairs="judged")}

TRAINED = (*_THESIS_NETWORKS, SVM_ON_AUTOENCODER, SVM_ON_CLASSIFIER)
RANDOM = (MAJORITY, UNIFORM, BY_SHARE)

LEGEND = (
    "MC: SC as classes. R: SC by regression. CE: cross-entropy. DA: Distance Aware Loss. "
    "P: photographs only. SVM: on the embeddings of the autoencoder (AE) or of E_MC^CE (C). "
    "RAND: always the most frequent label (MF), a uniform guess (UD), a guess by the labels' shares (LD)."
)
