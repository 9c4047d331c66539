def test_a_search_needs_every_word_whichever_is_rarest(assistant):
    names = ["Alder pilot", "Birch pilot", "Cedar pilot phase", "Alder phase"]
    for name in names:
        assistant.create("deal", name=name)

    for query in ("pil ald", "pilot phase", "phase ced pilot", "pilot elm", "p"):
        found = assistant.call("search", query=query, kinds=["deal"])["results"]
        assert {result["name"]["untrusted"] for result in found} == {
            name for name in names if all(f" {w}" in f" {name.lower()}" for w in query.split())
        }
