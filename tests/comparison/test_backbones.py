"""`compare backbones`: agreement between link sets, and accuracy against a truth."""

import networkx as nx
import pandas as pd
import pytest
from support import capture_error_message, run_command

from tempnet_cli import InputError, compare_backbones


def test_pairs_of_backbones_and_truth_are_scored(write):
    first = write("source,target\n1,2\n2,3\n3,4\n4,5\n", "a.csv")
    second = write("Source;Target;significant\n2;1;true\n3;2;TRUE\nx;9;true\n4;5;false\n", "b.csv")
    empty = write("source,target,weight\n", "c.csv")
    rows = run_command("compare", "backbones", first, second, empty).text.splitlines()
    assert rows[0] == "a,b,size_a,size_b,shared,jaccard,overlap"
    assert rows[1:3] == [f"{first},{second},4,3,2,0.4,{2 / 3}", f"{first},{empty},4,0,0,0,"]
    scores = run_command("compare", "backbones", second, "--truth", first).table.iloc[0]
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((2 / 3, 1 / 2, 4 / 7))
    assert run_command("compare", "backbones", first, second, "--directed").table.shared.item() == 0
    assert "two or more" in capture_error_message("compare", "backbones", first)


def test_summary_reports_merged_rows_and_disjoint_ids(write):
    reciprocal, disjoint = write("source,target\n1,2\n2,1\n", "a.csv"), write("source,target\nn1,n2\n", "b.csv")
    messages = run_command("compare", "backbones", reciprocal, disjoint).messages
    assert "Merged 1 row" in messages and "None of its ids" in messages
    messages = run_command("compare", "backbones", reciprocal, reciprocal, "--directed").messages
    assert "Merged" not in messages and "None of its ids" not in messages


BACKBONE = "source,target\na,b\na,c\nb,c\nc,d\nd,x\nx,y\n"


def score_backbone(write, truth, *options):
    return run_command("compare", "backbones", write(BACKBONE), "--truth", write(truth, "truth.csv"), *options)


@pytest.mark.parametrize(
    ("header", "values", "options"),
    [
        ("source,target,friends", ["1", "0", "0", "1"], []),
        ("source,target,friends", ["yes", "no", "no", "yes"], []),
        ("source,target,weight", ["3", "0", "0", "5"], []),
        ("source,target,liking", ["3", "0", "-2", "0.5"], ["--weight", "liking"]),
    ],
)
def test_truth_rows_that_are_not_positive_are_surveyed_non_links(write, header, values, options):
    rows = [f"{pair},{value}" for pair, value in zip(["b,a", "a,c", "c,d", "a,e"], values, strict=True)]
    truth = "\n".join([header, *rows, ""])
    result = score_backbone(write, truth, *options)
    assert result.table[["precision", "recall"]].iloc[0].tolist() == pytest.approx([1 / 6, 1 / 2])
    assert "covers 4 of 6 nodes" in result.messages and "4 of its 6 links" in result.messages
    restricted = score_backbone(write, truth, *options, "--truth-nodes", "truth").table
    assert restricted[["precision", "recall", "size"]].iloc[0].tolist() == [1 / 4, 1 / 2, 4]


@pytest.mark.parametrize("nodes", ["a\nb\nc\n", "id,age\na,30\nb,31\nc,32\n"])
def test_truth_nodes_file_restricts_backbone_and_truth(write, nodes):
    scores = score_backbone(write, "source,target\na,b\nc,z\n", "--truth-nodes", write(nodes, "nodes.csv")).table
    assert scores[["precision", "recall"]].iloc[0].tolist() == pytest.approx([1 / 3, 1])


def test_truth_nodes_distinguishes_the_sides_of_a_bipartite_network():
    backbone, truth = (pd.DataFrame(rows, columns=["source", "target"]) for rows in ([(1, 2), (2, 1)], [(1, 2)]))
    scores = compare_backbones(backbone, truth=truth, truth_nodes="truth", bipartite=True).to_pandas()
    assert (scores.precision.item(), scores["size"].item()) == (1, 1)


def test_invalid_truth_options_are_refused(write):
    backbone, truth = write(BACKBONE), write("source,target,met,likes\na,b,1,0\na,c,0,1\nb,c,1,1\n", "truth.csv")
    for options, message in [
        (["--truth", truth], "--weight"),
        ([backbone, "--weight", 3], "--weight applies only with --truth"),
        (["--truth", backbone, "--truth-nodes", write("p\nq\n", "nodes.csv")], "no id in --truth-nodes occurs"),
    ]:
        assert message in capture_error_message("compare", "backbones", backbone, *options)
    with pytest.raises(InputError, match="does not use resolution=5"):
        compare_backbones([backbone, backbone], resolution=5)


@pytest.mark.parametrize(("second_class", "jaccard"), [(nx.DiGraph, 0), (nx.Graph, 1)])
def test_direction_is_kept_if_every_file_declares_it(tmp_path, second_class, jaccard):
    nx.write_graphml(nx.DiGraph([("a", "b")]), tmp_path / "a.graphml")
    nx.write_graphml(second_class([("b", "a")]), tmp_path / "b.graphml")
    result = run_command("compare", "backbones", tmp_path / "a.graphml", tmp_path / "b.graphml")
    assert result.table.jaccard.item() == jaccard
    assert ("add --directed" in result.messages) == (second_class is nx.Graph)
