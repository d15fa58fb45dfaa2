"""From one submitted directory to its scores. grader.py takes these steps, and batch.py runs it on all cores.

1. submission.py reads the files, and notebook_selection.py chooses the student's notebook.
2. notebook_merge.py copies its cells into the instructor's notebook, which templates.py reads.
3. execution_plan.py lists the requests for the sandbox; task_references.py finds the checks of svmlab's questions.
4. scoring.py scores the replies, with partial_credit.py for ordinary tests and diagnosis.py for mistakes.
5. review_flags.py and originality.py find what a person should look at, as the notes of notes.py;
   version_check.py adds work that was done on another version of the assignment.
6. outputs.py and formgrader_notebook.py write the graded notebook.

The steps reach svmlab's questions through question_protocol.py, which question_adapter.py implements.
"""
