"""User text is never interpreted as markup. An independent parser checks the Markdown."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from rollbook.projections.recap.document import (
    Heading,
    Item,
    ItemList,
    Paragraph,
    Quote,
    Row,
    Table,
    UserText,
)
from rollbook.projections.recap.formats import bbcode, discord, html, markdown, text
from rollbook.projections.recap.phrases import format_name_spans

MARKUP_FRAGMENTS = [
    *"*_`~|\\<>[]()#-+=!&:@.1 a",
    *("**", "</script>", "<b>", "[url]", "[/quote]", "[x](y)", "&amp;", "---", "1. ", "```"),
    *("@everyone", "@here", "<@123>", "🎲", "שרה", "    "),
]
user_texts = (
    st.lists(st.sampled_from(MARKUP_FRAGMENTS), min_size=1, max_size=6)
    .map("".join)
    .filter(str.strip)
)


def build_document(user_text):
    """Return a document with `user_text` in every type of block."""
    span = (UserText(user_text.strip()),)
    return (
        Heading(1, span, (*span, " · now")),
        Paragraph(span),
        Quote((user_text, user_text)),
        ItemList((Item(span, span),)),
        Table(("Who", "What"), (Row(span, ("1",), "one"),)),
    )


def parse_tags_and_text(markup):
    """Return the tags in `markup`, and its text without whitespace or invisible characters."""
    body = LexborHTMLParser(markup).body
    return [node.tag for node in body.css("*")], re.sub("[\\s\u200b\u200e]", "", body.text())


def render_markdown_as_html(document):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return parser.render(markdown.render(document))


def render_page(document):
    return html.render(document, "title", "campaign", load_timeline=None)


@pytest.mark.parametrize("render", [render_markdown_as_html, render_page])
@settings(max_examples=150)
@given(user_text=user_texts)
def test_typed_text_is_shown_as_typed_and_makes_no_element(render, user_text):
    elements, visible_text = parse_tags_and_text(render(build_document(user_text)))
    plain_elements, plain = parse_tags_and_text(render(build_document("WORDS")))
    assert elements == plain_elements
    assert visible_text == plain.replace("WORDS", "".join(user_text.split()))


@given(user_texts)
def test_typed_text_makes_no_bbcode_tag(user_text):
    def find_tags(user_text):
        return re.findall(r"\[[^\]]*\]?", bbcode.render(build_document(user_text)))

    assert find_tags(user_text) == find_tags("words")


@pytest.mark.parametrize("output_format", [markdown, discord, bbcode, text])
def test_nobody_is_pinged_even_by_a_mention_in_two_spans(output_format):
    split = Paragraph((UserText("hi@"), UserText("everyone")))
    rendered = output_format.render((*build_document("@everyone x@here <@123> <@&45> @sam"), split))
    assert not re.search(r"@[\w&]", rendered)


@pytest.mark.parametrize("output_format", [markdown, discord, bbcode, text])
def test_a_right_to_left_name_keeps_its_position_and_overrides_are_removed(output_format):
    rendered = output_format.render(
        (Paragraph((UserText("שרה"), " hits ", UserText("a\u202eb\x1b"))),)
    )
    assert "\u200eשרה\u200e hits" in rendered
    assert not {"\u202e", "\x1b"} & set(rendered)


@pytest.mark.parametrize("fragment", ["A short one. ", "word ", "x", "🎲", "*", "\\", "a\n", "1. "])
def test_discord_messages_fit_and_lose_nothing(fragment):
    note = (fragment * 10_000)[:10_000]
    document = (Heading(1, (UserText("Title " * 900),)), Quote(tuple(note.split("\n"))))
    messages = discord.render_messages(document)
    assert all(0 < len(message.encode("utf-16-le")) <= 4_000 for message in messages)
    quoted = [
        line[2:] for message in messages for line in message.split("\n") if line.startswith("> ")
    ]
    unescaped = "".join(re.sub(r"\\(.)", r"\1", line) for line in quoted)
    assert re.sub("[\\s\u200b]", "", unescaped) == "".join(note.split())


def test_discord_messages_split_between_sections_when_possible():
    sections = [(Heading(2, (f"Part {n}",)), *[Paragraph(("word " * 80,))] * 2) for n in range(5)]
    messages = discord.render_messages(tuple(block for section in sections for block in section))
    assert [message.split("\n")[0] for message in messages] == [
        "## Part 0",
        "## Part 2",
        "## Part 4",
    ]


@pytest.mark.parametrize(
    ("people", "expected"),
    [
        ("Ana,Ben", "Ana and Ben"),
        ("Rat 1,Rat 2", "two Rats"),
        ("Rat 2,Ana,Rat 1,Rat 3", "three Rats and Ana"),
        ("Wolf 1,Wolf 3,Spy 1,Spy 2,Witch 1,Witch 2", "two Wolves, two Spies and two Witches"),
        ("Lizardman 1,Lizardman 2,Human 1,Human 2", "two Lizardmen and two Humans"),
        ("Drowned 1,Drowned 2,Крыса 1,Крыса 2", "two of the Drowned and Крыса ×2"),
    ],
)
def test_the_nameless_are_counted(people, expected):
    characters = [
        UserText(name, role="nameless" if name[-1].isdigit() else "hero")
        for name in people.split(",")
    ]
    assert text.render((Paragraph(format_name_spans(characters)),)) == f"{expected}\n"
