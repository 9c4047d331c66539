"""An action whose inputs are completed from outside."""

from countermand import kit
from tests.support.assistant import text

BOOK = kit.Kind("book", [kit.Text("name", required=True), kit.Text("isbn")], plural="books")


class Isbn(kit.Inputs):
    isbn: kit.Line


class Catalogued(Isbn):
    name: kit.Line


async def catalogued(call, inputs):
    return Catalogued(isbn=inputs.isbn, name=f"The title of {inputs.isbn}")


def add_book(inputs, records):
    return kit.Plan([kit.Create(records.new_id(BOOK), inputs.model_dump())])


def test_what_was_looked_up_cannot_be_parted_from_its_input_by_an_edit(make_world):
    add = kit.Action("add_book", "Add a book.", Isbn, add_book, looked_up=Catalogued)
    library = kit.standard_connector(
        "library", "Library", kinds=[BOOK], actions=[add], look_ups={add.name: catalogued}
    )
    assistant = make_world(connectors=[library]).connect(connector="library")
    preview = assistant.preview("add_book", isbn="1")

    assert preview["editable"] == []
    assistant.refused("invalid_input", "apply_change", token=preview["token"], edits={"isbn": "2"})
    (book,) = assistant.call("apply_change", token=preview["token"])["records"]
    assert text(assistant.fetch(book)["name"]) == "The title of 1"
