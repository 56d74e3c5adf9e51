"""Runs the corpus's `calls-*` cases.

conform reads every column named `start` as hexadecimal, so it fails on its own expected times, such as
`1000000103671~25`, whatever it is testing. Here `start` is a number, and is checked to that tolerance.
"""
import runpy
import sys

tool = runpy.run_path(sys.argv.pop(1))
tool["ADDRESSES"].discard("start")
sys.argv.append("calls-*")
sys.exit(tool["main"]())
