#!/usr/bin/python3
"""Usage: page.py FILE [TAG[.CLASS]]

Fails unless FILE is one valid HTML page that runs and fetches nothing. Prints the text of each such element on a line,
or that of the whole page.
"""
import sys

import html5lib

TAGS = set("""html head meta title style body main section header div span p h1 h2 h3 a b br strong small code ul li details
summary table tbody tr th td svg g path line rect circle text""".split())
ATTRIBUTES = set("""lang charset name content http-equiv class id href title open colspan role aria-label aria-hidden viewBox
preserveAspectRatio transform text-anchor d x y dy x1 x2 y1 y2 cx cy r rx width height""".split())

with open(sys.argv[1], encoding="utf-8") as file:
    root = html5lib.HTMLParser(strict=True).parse(file.read())
wanted, _, wanted_class = (sys.argv[2:] or ["main"])[0].partition(".")
ids = {"#" + element.get("id") for element in root.iter() if element.get("id")}
for element in root.iter():
    tag = element.tag.rpartition("}")[2]
    assert tag in TAGS, tag
    assert set(element.attrib) <= ATTRIBUTES, element.attrib
    assert "href" not in element.attrib or element.get("href") in ids, element.attrib
    assert tag != "style" or not ("url(" in element.text or "@import" in element.text)
    for name in set(element.attrib) & {"d", "x", "y", "x1", "x2", "cx", "cy", "width"}:
        assert "nan" not in element.get(name) and "inf" not in element.get(name), element.attrib
    if tag == wanted and (not wanted_class or wanted_class in element.get("class", "").split()):
        print(" ".join(" ".join(element.itertext()).split()))
