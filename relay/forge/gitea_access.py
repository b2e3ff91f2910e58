"""Find out who may write to a repository on Gitea, which has no one request that tells."""

from urllib.parse import quote

from relay.caching import cached_property
from relay.forge.api import Api, Json, RequestFailed
from relay.forge.rest_forge import login_of

_WRITING = ("write", "admin", "owner")


class GiteaAccess:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._answers: dict[str, bool] = {"": False}

    def may_write(self, login: str) -> bool:
        """Whether someone may push. False too if Gitea will not show this token that they may."""
        if login not in self._answers:
            self._answers[login] = self._find_out(login)
        return self._answers[login]

    def only_writers_may_edit(self, author: str) -> bool:
        """Whether all who may edit an issue by this author may also push."""
        return self.may_write(author) and all(
            _writes(team, "repo.code") for team in self._teams if _writes(team, "repo.issues")
        )

    def _find_out(self, login: str) -> bool:
        # Every writer can be assigned an issue, but so can the members of a team that only reads.
        if login not in self._assignees:
            return False
        writing_teams = [team for team in self._teams if _writes(team, "repo.code")]
        if len(writing_teams) == len(self._teams):
            return True
        name = quote(login, safe="")
        # Only an admin may ask this, and the answer leaves out a team's right to the code alone.
        access = self._get_if_allowed(f"collaborators/{name}/permission")
        return access.get("permission") in _WRITING or any(
            self._get_if_allowed(f"/teams/{team['id']}/members/{name}") for team in writing_teams
        )

    @cached_property
    def _assignees(self) -> set[str]:
        return {login_of(one) for one in self._api.get("assignees")}

    @cached_property
    def _teams(self) -> list[Json]:
        try:
            return list(self._api.get("teams"))
        except RequestFailed as failure:
            if failure.answer.status == 405:  # A person owns the repository, so it has no teams.
                return []
            raise

    def _get_if_allowed(self, path: str) -> Json:
        try:
            return dict(self._api.get(path))
        except RequestFailed as failure:
            if failure.answer.status in (403, 404):
                return {}
            raise


def _writes(team: Json, unit: str) -> bool:
    if team["permission"] in ("admin", "owner"):
        return True
    return (team.get("units_map") or {}).get(unit) in _WRITING
