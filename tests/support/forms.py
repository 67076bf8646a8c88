"""Sending a page's form as a browser with no JavaScript would."""

from html.parser import HTMLParser


class Fields(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values, self.select, self.textarea = {}, None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag == "select":
            self.select = name
        elif tag == "textarea":
            self.textarea = name
        elif tag == "option" and ("selected" in given or self.select not in self.values):
            self.values[self.select] = [given["value"]]
        elif tag == "input" and name and kind != "submit":
            if kind not in ("radio", "checkbox"):
                self.values.setdefault(name, []).append(given.get("value", "").replace("\n", "\r\n"))
            elif "checked" in given:
                self.values.setdefault(name, []).append(given.get("value", "on"))

    def handle_data(self, text):
        if self.textarea:
            self.values[self.textarea], self.textarea = [text.removeprefix("\n").replace("\n", "\r\n")], None


def open_form(client, path):
    """Gives a function that sends the form as it is now, with some fields changed."""
    page = client.get(path)
    assert page.status_code == 200
    values = Fields(page.text).values
    return lambda **changes: client.post(path, values | changes)
