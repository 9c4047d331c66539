from itertools import product

from countermand.projections.changes import search


def test_a_search_needs_every_word_whichever_is_rarest(assistant, monkeypatch):
    names = ["Alder pilot", "Birch pilots", "Cedar pilot phase", "Alder phase", "Birch pine"]
    for name in names:
        assistant.create("deal", name=name)

    queries = ("pil ald", "pilot phase", "phase ced pilot", "pilot elm", "p", "birch pil", "p bir")
    # A common word is probed for, unless too many words begin with it.
    for query, common in product(queries, (3, 1_000)):
        monkeypatch.setattr(search, "_COMMON", common)
        monkeypatch.setattr(search, "_MOST_PROBED", 2)
        found = assistant.call("search", query=query, kinds=["deal"])["results"]
        assert {result["name"]["untrusted"] for result in found} == {
            name for name in names if all(f" {w}" in f" {name.lower()}" for w in query.split())
        }
