"""The words of the protocol files, in English and in Chinese."""

import re

CHINESE = {
    "In progress": "进行中",
    "To do": "待办",
    "Done": "已完成",
    "Acceptance": "验收",
    "Notes": "备注",
    "Blocked": "阻塞",
    "done": "完成",
    "maintenance": "维护",
    "none": "无",
    "Summary": "摘要",
    "Dead end": "负结果",
    "Next": "留给下一个",
    "Why": "理由",
    "Rejected": "否决",
    "Status": "状态",
    "current": "现行",
    "superseded": "已废弃",
}
_ENGLISH = {chinese: english.lower() for english, chinese in CHINESE.items()}
_ENGLISH |= dict.fromkeys(("Dead ends", "Dead-end"), "dead end")


def word(english: str, language: str) -> str:
    """An English word of the protocol, as a file in this language writes it."""
    if language == "zh":
        return CHINESE.get(english, english)
    return english


def canonical(label: str) -> str:
    """A label of either dialect, as lower-case English."""
    return _ENGLISH.get(label) or " ".join(label.lower().split())


def language_of(text: str, labels: tuple[str, ...], default: str) -> str:
    """The dialect of the first of these labels that a text uses, as a field or a heading."""
    chinese_labels = [CHINESE[label] for label in labels]
    any_label = "|".join([*labels, *chinese_labels])
    match = re.search(rf"^[ \t#*-]+({any_label})[ \t]*(?:[:：]|\r?$)", text, re.MULTILINE)
    if match is None:
        return default
    return "en" if match[1].isascii() else "zh"
