"""Each tool's own way to hear a hook's answer. Codex rejects any key that it does not know."""


def context(tool: str, text: str) -> dict[str, object]:
    if tool in ("cursor", "copilot"):
        return {"additional_context" if tool == "cursor" else "additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def keep_working(tool: str, reason: str) -> dict[str, object]:
    return (
        {"followup_message": reason}
        if tool == "cursor"
        else {"decision": "block", "reason": reason}
    )


def deny(tool: str, reason: str) -> dict[str, object]:
    if tool == "gemini":
        return {"decision": "block", "reason": reason}
    if tool == "cursor":
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    decision: dict[str, object] = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    if tool == "copilot":
        return decision
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
