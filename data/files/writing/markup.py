"""Users' text within XML."""

import html
import re

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def xml_text(text: str) -> str:
    """XML cannot hold control characters at all, so they become spaces."""
    return html.escape(NOT_IN_XML.sub(" ", text), quote=False).replace("\r", "&#13;")
