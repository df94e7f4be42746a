from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdoc.config import DataSettings
from mmdoc.errors import MmdocError
from mmdoc.splits import assign_folds, assign_splits, find_groups


def test_groups_follow_chains_of_pictures_and_articles():
    assert find_groups([["p1", "a"], ["p2", "b"], ["p2", "a"], ["p3"]]) == ["a", "a", "a", "p3"]


rows = st.lists(st.tuples(st.integers(0, 25).map(str), st.sampled_from("xy"), st.booleans()), min_size=3)


@given(rows.filter(lambda rows: len({row[0] for row in rows}) >= 3), st.randoms())
def test_splits_can_always_train_and_validate_whatever_the_order(rows, random):
    splits = assign_splits(*zip(*rows, strict=True), DataSettings())
    assert {"train", "validation"} <= set(splits.values())
    assert {group for group, split in splits.items() if split == "labelled"} <= {row[0] for row in rows if row[2]}
    assert assign_splits(*zip(*random.sample(rows, len(rows)), strict=True), DataSettings()) == splits


def test_each_source_gets_its_shares_and_labelled_groups_are_held_out():
    groups = [f"c{n // 5}" for n in range(5000)] + [f"a{n}" for n in range(300)]
    splits = assign_splits(groups, [group[0] for group in groups], [n >= 5200 for n in range(5300)], DataSettings())
    assert Counter((group[0], splits[group]) for group in groups) == {
        **{("c", "train"): 4550, ("c", "validation"): 150, ("c", "test"): 300},
        **{("a", "train"): 182, ("a", "validation"): 6, ("a", "test"): 12, ("a", "labelled"): 100},
    }


def test_with_labels_alone_a_quarter_serves_for_pretraining():
    groups = list(map(str, range(100)))
    assert Counter(assign_splits(groups, ["x"] * 100, [True] * 100, DataSettings()).values())["labelled"] == 75


def test_too_few_groups_is_an_error():
    with pytest.raises(MmdocError, match="only 2 group"):
        assign_splits(["a", "b", "b"], ["x"] * 3, [False] * 3, DataSettings())


@given(
    st.lists(st.tuples(st.integers(0, 12).map(str), st.integers(0, 9)), min_size=3).filter(lambda r: len(dict(r)) > 2)
)
def test_folds_never_divide_a_group_or_take_everything(rows):
    groups, strata = zip(*rows, strict=True)
    folds = assign_folds(groups, strata, 3, seed=0)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert len(set(folds)) > 1
