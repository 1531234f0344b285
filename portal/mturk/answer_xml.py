"""An answer as a QuestionFormAnswers document.

Scripts read it with one-line patterns as often as with a parser, so it is one line of ASCII, with no prefix,
no CDATA and no empty-element tag.
"""

import re
from xml.sax.saxutils import escape

from portal.models import Answer

NAMESPACE = (
    "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2005-10-01/QuestionFormAnswers.xsd"
)

# XML has no way to write these, not even as a reference.
_UNWRITABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def document(answer: Answer) -> str:
    fields = "".join(
        f"<Answer><QuestionIdentifier>{as_text(name)}</QuestionIdentifier>"
        f"<FreeText>{as_text(value if isinstance(value, str) else '|'.join(value))}</FreeText></Answer>"
        for name, value in answer.items()
    )
    return (
        '<?xml version="1.0" encoding="ASCII"?>'
        f'<QuestionFormAnswers xmlns="{NAMESPACE}">{fields}</QuestionFormAnswers>'
    )


def as_text(typed: str) -> str:
    escaped = escape(_UNWRITABLE.sub("\ufffd", typed), {"\n": "&#10;", "\r": "&#13;"})
    return escaped.encode("ascii", "xmlcharrefreplace").decode()
