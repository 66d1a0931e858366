"""Messages as static/messages.js takes them."""

from typing import Any

from q3dist.errors import Message, Setting


def setting_record(setting: Setting) -> dict[str, Any]:
    """Its value is as it would be typed in the field."""
    is_plain = setting.value is None or isinstance(setting.value, bool)
    return {"name": setting.name, "value": setting.value if is_plain else setting.typed()}


def to_page(text: str) -> dict[str, Any]:
    parts = Message(text).parts
    return {"parts": [part if isinstance(part, str) else setting_record(part) for part in parts]}
