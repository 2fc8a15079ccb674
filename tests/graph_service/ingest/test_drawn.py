"""What yEd, Gephi and Pajek save."""

import pytest

from tests.support.graph_files import loaded, refusal

YED = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key id="d6" for="node" yfiles.type="nodegraphics"/><key id="d9" for="edge" yfiles.type="edgegraphics"/>
<graph id="G"><node id="n0" yfiles.foldertype="group"><data key="d6"><y:ProxyAutoBoundsNode><y:Realizers active="0">
  <y:GroupNode><y:NodeLabel>Fleet</y:NodeLabel></y:GroupNode>
  <y:GroupNode><y:NodeLabel>Folder 1</y:NodeLabel></y:GroupNode>
  </y:Realizers></y:ProxyAutoBoundsNode></data>
  <graph id="n0:"><node id="n0::n0"><data key="d6"><y:ShapeNode><y:NodeLabel>Arctic
Tern<y:LabelModel><y:SmartNodeLabelModel/></y:LabelModel></y:NodeLabel></y:ShapeNode></data></node></graph></node>
<node id="n1"><data key="d6"><y:Label><y:Label.Text><![CDATA[Ada]]></y:Label.Text></y:Label></data></node>
<edge id="e0" source="n1" target="n0::n0"><data key="d9"><y:PolyLineEdge><y:EdgeLabel>sails</y:EdgeLabel>
</y:PolyLineEdge></data></edge></graph></graphml>"""
GML = """Creator "yFiles"
graph [ hierarchic 1 directed 1 # a comment
  edge [ source 2 target 1 LabelGraphics [ text "sails" ] ]
  node [ id 0 label "Fleet" isGroup 1 graphics [ x 1.0 ] ]
  node [ id 1 label "Arctic Tern" gid 0 ]
  node [ id 2 LabelGraphics [ text "Ada" ] ]
]"""
GEXF = """<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz"><graph>
<nodes><node id="0" label="Fleet"><nodes><node id="1" label="Arctic Tern"><viz:size value="2"/></node></nodes></node>
<node id="2" label="Ada"/></nodes><edges><edge id="0" source="2" target="1" type="directed" kind="sails"/></edges>
</graph></gexf>"""
PAJEK = (
    '*Vertices 3\n1 "Fleet" 0.1 0.2 0.5\n2 "Arctic Tern"\n3 "Ada"\n*Arcs :1 "sails"\n3 2\n*Arcslist :2 "part_of"\n2 1'
)


@pytest.mark.parametrize(
    "files", [{"g.graphml": YED}, {"g.gml": GML}, {"g.gexf": GEXF}, {"g.net": PAJEK}], ids=range(4)
)
def test_labels_are_names_and_types_and_groups_are_edges(tmp_path, files):
    read = loaded(tmp_path, files)
    named = sorted((read.nodes[src].name, relation, read.nodes[dst].name) for src, relation, dst, _ in read.edges)
    assert (len(read.nodes), named) == (3, [("Ada", "sails", "Arctic Tern"), ("Arctic Tern", "part_of", "Fleet")])


def test_gexfs_defaults_lists_and_changing_values(tmp_path):
    declared = """<attribute id="0" title="afloat" type="boolean"><default>true</default></attribute>
        <attribute id="1" title="old" type="liststring"/><attribute id="2" title="new" type="listinteger"/>
        <attribute id="3" title="crew" type="integer"/>"""
    values = """<attvalue for="1" value="a|b"/><attvalue for="2" value="[1, 2]"/>
        <attvalue for="3" value="4" start="2020"/><attvalue for="3" value="5" start="2021"/>"""
    text = f"""<gexf><graph><attributes class="node">{declared}</attributes>
        <nodes><node id="t"><attvalues>{values}</attvalues></node></nodes></graph></gexf>"""
    read = loaded(tmp_path, {"g.gexf": text})
    assert read.nodes["t"].properties == {"afloat": True, "old": ["a", "b"], "new": [1, 2], "crew": [4, 5]}
    assert "without their times: 2." in read.told


def test_gml_nodes_of_one_label_stay_apart(tmp_path):
    read = loaded(
        tmp_path, {"g.gml": 'graph [ node [ id 1 label "Ada" ] node [ id 2 label "Ada" ] edge [ source 1 target 2 ] ]'}
    )
    assert (read.triples, [node.name for node in read.nodes.values()]) == (["1|related_to|2"], ["Ada", "Ada"])


def test_a_drawing_beside_a_graphs_files_is_not_read(tmp_path):
    read = loaded(tmp_path, {"g.txt": "a|r|b", "copy.gexf": GEXF, "load.cypher": "CREATE (a)"})
    assert (read.triples, "copy.gexf, load.cypher." in read.told) == (["a|r|b"], True)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("g.gml", "graph [\nnode [ id 1 ]", "line 2: not valid GML: the file ends"),
        ("g.gml", 'graph [ node [ id 1 label "a ] ]', "no closing quote"),
        ("g.gml", "graph [\nedge [ source 1 ]\n]", 'line 2: "target" is missing'),
        ("g.gml", "<gml:FeatureCollection> <a/>", "not valid GML"),
        ("g.gml", "graph [ " + "a [ " * 5_000, "nested too deeply"),
        ("g.gexf", "<graphml/>", "expected a <gexf> document"),
        ("g.edgelist", "Ada Lind Tern {}", "a name may hold none"),
        ("g.edgelist", "a b {'n': open('x')}", "no dictionary of plain values"),
        ("g.adjlist", "a 2\nb {}", "ends before the last neighbours"),
        ("g.net", "*Matrix\n0 1", "line 2: expected a vertex or an edge"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_refused(tmp_path, name, content, said):
    assert said in refusal(tmp_path, {name: content})
