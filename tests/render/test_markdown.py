import pytest
from markdown_it import MarkdownIt

from cutline.render.markdown import to_markdown
from cutline.render.text import printable
from tests.render.samples import DOCUMENT, HOSTILE, document_of

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = ["*a* __b__ ~~c~~", "![a](b)", "a|b", "a\\|b", "`a`", "&amp;", "a\\", "a\n\n# b", "<b>"]
BLOCK_STARTS = ["# a", "> a", "- a", "+ a", "1. a", "1) a", "---", "___", "```", "-0.5", "0.5"]
LIVE_ON_GITHUB = ["@team", "$x$", "#12", "GH-12", ":tada:", "https://a.example", "www.a.example"]


def inlines(document):
    tokens = PARSER.parse(to_markdown(document))
    return [token.children for token in tokens if token.type == "inline"]


def structure(document):
    return [token.type for token in PARSER.parse(to_markdown(document))]


def test_leads_with_the_headline_and_names_the_axes():
    text = to_markdown(DOCUMENT)
    assert text.startswith(f"**{DOCUMENT.headline}**\n")
    assert "|  | Predicted ham | Predicted spam |\n| :-- | --: | --: |\n| Actual ham | 403" in text
    assert text.endswith("> **Note:** There are few positives.")


@pytest.mark.parametrize("text", [*HOSTILE, *MARKUP, *BLOCK_STARTS, *LIVE_ON_GITHUB, "`@a|b`"])
def test_user_text_reads_back_unchanged_and_makes_no_markup(text):
    document = document_of(text)
    assert structure(document) == structure(document_of("plain"))
    spans = [span for inline in inlines(document) for span in inline]
    assert {span.type for span in spans} <= {"text", "code_inline", "strong_open", "strong_close"}
    read = ["".join(span.content for span in inline) for inline in inlines(document)]
    assert sum(line.endswith(printable(text)) for line in read) == 11


@pytest.mark.parametrize("text", LIVE_ON_GITHUB)
def test_what_github_would_act_on_is_code(text):
    spans = [span for inline in inlines(document_of(text)) for span in inline]
    assert {span.type for span in spans if text in span.content} == {"code_inline"}


def test_a_name_is_one_code_span_without_the_sentences_comma():
    assert "| `$5 to $10` | 1 |" in to_markdown(document_of("$5 to $10"))
    text = to_markdown(document_of("For '$5 to $10', it's @me."))
    assert text.startswith("**For `'$5 to $10'`, it's `@me`.**")
