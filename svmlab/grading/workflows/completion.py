"""The last step of every command that changes a class: commit, update the reports, and say what has changed owner."""

from collections.abc import Collection
from dataclasses import dataclass

from svmlab.grading.gradebook.inputs import ClassInputs
from svmlab.grading.gradebook.results import ClassResults
from svmlab.grading.gradebook.transactions import commit_changes
from svmlab.grading.reasons import render_reason
from svmlab.grading.reports.notes import render_match
from svmlab.grading.reports.publishing import publish_results
from svmlab.grading.uploads.matching import MatchResult


@dataclass(frozen=True)
class Completion:
    results: ClassResults
    reassigned: list[MatchResult]  # the uploads whose owners, or their ids, have changed
    notes: list[str]


def complete_command(inputs: ClassInputs, graded_assignments: list[str] | None = None) -> Completion:
    """Commit `inputs`, update the feedback and the reports, and return a Completion.

    The Completion holds the class's results, the matches of the uploads whose owner ids have changed, and a note to
    print for each file that was renamed to avoid overwriting it. `graded_assignments` get reports even if they have
    none yet. `inputs` cannot be committed again.
    """
    previous_ids = {upload.id: [owner.id for owner in upload.reported_owners] for upload in inputs.records.uploads}
    results = commit_changes(inputs)
    reassigned = [
        match
        for match in results.ownership.matches
        if [owner.id for owner in match.owners] != previous_ids[match.upload.id]
    ]
    return Completion(results, reassigned, publish_results(results, graded_assignments))


def describe_unidentified(matches: list[MatchResult]) -> list[str]:
    """Return the lines that list each unidentified upload among `matches`, with its likely owners.

    The last lines give the `svmlab match` commands to run. The list is empty if no upload is unidentified.
    """
    unidentified = [match for match in matches if match.is_unidentified]
    lines = []
    for match in unidentified:
        assert match.reason
        upload = match.upload
        lines.append(
            f"UNIDENTIFIED {upload.label} ({upload.name}, in {upload.base_name}): {render_reason(match.reason)}"
        )
        for student, evidence in match.suggestion.evidence.items():
            likelihood = "suggested" if student == match.suggestion.student else "perhaps"
            dropped = " (dropped)" if student.is_dropped else ""
            lines.append(f"    {likelihood}: {student}{dropped}, by {' and '.join(each.value for each in evidence)}")
    if unidentified:
        lines.append(
            "These are kept in uploads/, and are nobody's. Resolve each with `svmlab match UPLOAD ID`, "
            "or with `svmlab match UPLOAD --nobody` if it is no student's."
        )
    if suggestion_count := sum(match.suggestion.student is not None for match in unidentified):
        lines.append(f"Accept the {suggestion_count} suggested together with `svmlab match --suggested`.")
    return lines


def describe_matches(completion: Completion, decided_ids: Collection[str] = ()) -> list[str]:
    """Return the lines about the uploads that were decided, have changed owner, or are uncertain.

    `decided_ids` are the ids of the uploads that this command decided. The lines also list every unidentified upload,
    the `svmlab grade` commands to run, and `completion.notes`.
    """
    matches = completion.results.ownership.matches
    changed_ids = {*decided_ids, *(match.upload.id for match in completion.reassigned)}
    lines = [
        render_match(match)
        for match in matches
        if not match.is_unidentified and (match.upload.id in changed_ids or match.reason)
    ]
    lines += describe_unidentified(matches)
    base_names = sorted({match.upload.base_name for match in completion.reassigned if match.owners})
    lines += [f"Run `svmlab grade {name}` to grade the work under its new owner." for name in base_names]
    return lines + completion.notes
