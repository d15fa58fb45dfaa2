"""The zip of feedback files for Moodle, which reads the number in each entry's name.

In an individual assignment that is a participant's number. In a group assignment it is a group's id, and every member
receives the file. The two ranges overlap, so a number of the wrong kind delivers a page to strangers.
"""

from collections import defaultdict

from svmlab.grading.lms.interface import Feedback, ReturnFiles, ReturnItem, UploadOrigin, WorksheetRow
from svmlab.grading.lms.moodle.participants import Participants
from svmlab.grading.lms.worksheet import find_group_members, find_upload_rows
from svmlab.grading.roster.names import normalize_name

INSTRUCTION = (
    "Then upload the feedback: on the assignment's Submissions page, choose Actions › Upload feedback files in a zip."
)
MANUAL_REMEDY = (
    "attach their page from feedback/ on their grading page, with 'Apply grades and feedback to entire group' off"
)


def add_feedback(files: ReturnFiles, items: list[ReturnItem], participants: Participants | None) -> None:
    """Add to `files` each student's or group's feedback pages, and the upload instruction.

    A student whose pages cannot be addressed gets a note instead, except that an individual assignment skips
    `participants.unmatched_items`. `participants` is None if there is no worksheet.
    """
    if _is_group_assignment(items, participants):
        _add_group_feedback(files, items, participants)
    elif participants:
        for item, row in participants.matches:
            _add_pages(files, item.feedback, name=row.name, number=row.number)
    else:
        for item in items:
            if item.origin and item.origin.is_from_own_account:
                _add_pages(files, item.feedback, name=item.origin.name, number=item.origin.number)
            else:
                files.notes.append(f"{item.student}: their feedback needs --worksheet, which has their number")
    files.instructions.append(INSTRUCTION)


def _is_group_assignment(items: list[ReturnItem], participants: Participants | None) -> bool:
    """Return True if the Moodle assignment appears to take group submissions.

    A group upload is one that is marked as a group's or has no number. Without a worksheet (`participants` is None),
    `items` must include a group upload. With a worksheet, some row must name a group, and `items` must either include a
    group upload or include no upload of a listed individual.
    """
    origins = [item.origin for item in items if item.origin]
    has_group_upload = any(origin.is_group or not origin.number for origin in origins)
    if participants is None:
        return has_group_upload
    if not any(row.group for row in participants.rows):
        return False
    return has_group_upload or not any(_is_individual_upload(origin, participants.rows) for origin in origins)


def _is_individual_upload(origin: UploadOrigin, rows: list[WorksheetRow]) -> bool:
    """Return True if the worksheet's `rows` list the uploader of `origin`, and its name is not that of a group."""
    return bool(find_upload_rows(rows, origin)) and not find_group_members(rows, origin.name)


def _add_group_feedback(files: ReturnFiles, items: list[ReturnItem], participants: Participants | None) -> None:
    """Add to `files` the group feedback pages of each group that has an upload in `items`.

    Add a note instead for a student whose work is not their group's, a group with no number, and a group in which a
    member has no `group_feedback`.
    """
    items_by_group: dict[tuple[str, str], list[ReturnItem]] = defaultdict(list)
    for item in items:
        if item.origin and _is_group_member(item, item.origin, participants):
            items_by_group[item.origin.name, item.origin.number].append(item)
        else:
            files.notes.append(f"{item.student}: no feedback, since the work is not their group's; {MANUAL_REMEDY}")

    for (name, number), members in items_by_group.items():
        students = ", ".join(str(item.student) for item in members)
        feedback = members[0].group_feedback
        if not number:
            files.notes.append(
                f"{students}: no feedback, since no file name reaches Moodle's '{name}'; {MANUAL_REMEDY}"
            )
        elif feedback is None or any(item.group_feedback is None for item in members):
            files.notes.append(
                f"{students}: no feedback yet, since all of '{name}' would receive it, and a member's result is held "
                f"back or is not for this upload; resolve that and return again, or {MANUAL_REMEDY}"
            )
        else:
            _add_pages(files, feedback, name=name, number=number)


def _is_group_member(item: ReturnItem, origin: UploadOrigin, participants: Participants | None) -> bool:
    """Return True if the worksheet row matched to `item` is in the group named `origin.name`.

    Without a worksheet (`participants` is None), return `origin.is_from_own_account`.
    """
    if participants is None:
        return origin.is_from_own_account
    member_rows = find_group_members(participants.rows, origin.name)
    return any(row in member_rows for matched_item, row in participants.matches if matched_item is item)


def _add_pages(files: ReturnFiles, feedback: Feedback, *, name: str, number: str) -> None:
    """Add the HTML pages of `feedback` to `files.feedback_files`, in the directory that Moodle delivers to `number`."""
    directory = f"{_sanitize_name(name)}_{number}_assignsubmission_file_"
    pages = feedback.render_pages()
    for notebook_name, page in pages.items():
        file_name = "feedback.html" if len(pages) == 1 else f"feedback-{notebook_name}.html"
        files.feedback_files[f"{directory}/{file_name}"] = page


def _sanitize_name(name: str) -> str:
    """Return `name` with only letters, digits, spaces, hyphens and zero-width non-joiners; "Participant" if empty.

    Underscores become spaces: Moodle ignores the name, but splits the directory's name at underscores.
    """
    characters = [char for char in name.replace("_", " ") if normalize_name(char) or char in " -\u200c"]
    return " ".join("".join(characters).split()) or "Participant"
