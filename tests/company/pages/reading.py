import re
from html import unescape


def words(response):
    """What a page says, without its markup."""
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def item_url(run, key, rest=""):
    return f"/work-items/{run.work_items.get(key=key).id}/{rest}"


def controls(client, run, key):
    return re.findall(r'id="open-([\w-]+)"', client.get(item_url(run, key)).text)
