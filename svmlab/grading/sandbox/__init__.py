"""Runs a student's code in an isolated worker process.

In the grader's process, server.py starts the fork server, visibility.py chooses the paths that a worker may read,
session.py holds one worker to its limits, execution.py runs a notebook's requests, and self_test.py checks it all.

In the other processes, fork_server.py forks a worker, isolation.py restricts it, and worker.py answers the requests
of protocol.py through shell.py (a student's cells) and instructor_cells.py.
"""
