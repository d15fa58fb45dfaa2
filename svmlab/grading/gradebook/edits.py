"""Which of the instructor's edits apply to a piece of work."""

from collections import defaultdict
from collections.abc import Iterable

from svmlab.grading.gradebook.records import DIRECTORY_SOURCE_PREFIX, FilesEdit, ManualEdit, TimestampEdit, WorkScope
from svmlab.grading.roster.references import resolve_reference
from svmlab.grading.roster.students import Roster


class EditIndex[Edit: (ManualEdit, FilesEdit, TimestampEdit)]:
    """Looks up edits by their scope. Results are in the order of recording."""

    def __init__(self, edits: list[Edit], roster: Roster) -> None:
        """Index `edits` by their source, and their sources by assignment and student. `roster` resolves students."""
        self.roster = roster
        self.edits: list[Edit] = edits
        self.indexes_by_source: dict[str, list[int]] = defaultdict(list)
        self.sources_by_student: dict[tuple[str, str], set[str]] = defaultdict(set)
        for index, edit in enumerate(edits):
            self.indexes_by_source[edit.scope.source].append(index)
            self.sources_by_student[edit.scope.assignment, self._get_key(edit.scope)].add(edit.scope.source)

    def find_edits(
        self, scope: WorkScope, replaced_sources: Iterable[str] = (), *, former_keys: Iterable[str] = ()
    ) -> list[Edit]:
        """Return the edits on the work in `scope` and on its student's work in `replaced_sources`, oldest first.

        A source is an upload's id, or identifies a directory in submitted/. An edit on `scope.source` applies whichever
        student it was recorded for, if that source is a directory, or is an upload with a single owner both at the time
        of the edit and now. Any other edit, such as one on a group's work, applies only if it was recorded for the
        student of `scope`, under their current roster key or one of `former_keys`.
        """
        student_keys = {self._get_key(scope), *former_keys}
        is_directory = scope.source.startswith(DIRECTORY_SOURCE_PREFIX)
        indexes = []
        for source in {scope.source, *replaced_sources}:
            for index in self.indexes_by_source.get(source, ()):
                edit_scope = self.edits[index].scope
                follows_work = source == scope.source and (
                    is_directory or (edit_scope.is_sole_owner and scope.is_sole_owner)
                )
                if follows_work or self._get_key(edit_scope) in student_keys:
                    indexes.append(index)
        return [self.edits[index] for index in sorted(indexes)]

    def find_edited_directories(self, scope: WorkScope) -> set[str]:
        """Return the `WorkScope.source` of each directory with edits, for the student and assignment of `scope`."""
        sources = self.sources_by_student.get((scope.assignment, self._get_key(scope)), ())
        return {source for source in sources if source.startswith(DIRECTORY_SOURCE_PREFIX)}

    def _get_key(self, scope: WorkScope) -> str:
        """Return the current roster key of the student in `scope`."""
        return resolve_reference(self.roster, scope.student).key
