"""British to American spelling."""

from pathlib import Path

from breame.spelling import BRITISH_ENGLISH_SPELLINGS

from mmdoc.errors import MmdocError

# breame would turn these into another word or another form.
_LEFT_ALONE = {"analyses", "paralyses", "philtre", "philtres", "pummelled", "snowploughs"}


def american_spellings(varcon: str = "") -> dict[str, str]:
    """Lower-case British words with their American forms, from breame or from a VarCon file."""
    if not varcon:
        return {word: form for word, form in BRITISH_ENGLISH_SPELLINGS.items() if word not in _LEFT_ALONE}

    spellings: dict[str, str] = {}
    american = set()
    for line in Path(varcon).read_text(encoding="latin-1").splitlines():  # the encoding it is published in
        # A Cv: acknowledgment / Av B C: acknowledgement | usage # comment
        entries = (entry.partition(": ") for entry in line.split("#")[0].split("|")[0].split(" / "))
        forms = [(set(tags.split()), word.strip().lower()) for tags, _, word in entries]
        preferred = [word for tags, word in forms if tags & {"A", "A."}]
        american.update(preferred)
        if preferred:
            spellings |= {word: preferred[0] for tags, word in forms if tags & {"B", "B.", "Z", "Z."}}
    if not spellings:
        raise MmdocError(f"{varcon} holds no spellings; text.varcon should name VarCon's varcon.txt")
    # A word that is right in American English in any sense ("analyses") must stay.
    return {word: form for word, form in spellings.items() if word not in american}
