from jev_graph_app import Session


def test_every_example_is_answered_and_they_differ_in_shape(makers):
    questions = makers.examples()
    assert len(questions) >= 5
    results = [makers.explore(question) for question in questions]
    assert {result.outcome for result in results} == {"answered"}
    assert {len(result.table.columns) for result in results} == {1, 2}


def test_a_ranking_is_among_the_examples(makers):
    assert any("highest" in question for question in makers.examples())


def test_examples_keep_to_the_filter(makers):
    questions = " ".join(makers.examples(exclude_labels=["Person"]))
    assert "compan" in questions
    assert not any(word in questions for word in ("people", "person", "Ada"))


def test_bare_triples_have_examples(tmp_path):
    (tmp_path / "facts.tsv").write_text("Oslo\tcountry\tNorway\nLyon\tcountry\tFrance\nOslo\tmayor\tKari Holm\n")
    with Session(tmp_path / "facts.tsv") as session:
        assert any("country" in question for question in session.examples())


def test_nodes_are_found_by_a_misspelt_name(makers):
    node = makers.find("quilon audio")[0]
    assert (node.id, node.labels, node.properties["founded"]) == ("quill", ("Company",), 2014)
    assert makers.find("xyzzy") == []
