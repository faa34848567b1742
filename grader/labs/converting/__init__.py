"""Turns a source notebook of nbgrader, of Otter or with test cells into the files of a lab."""
