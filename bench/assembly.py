"""Finds the main loop in a GPU's assembly, and sorts its instructions by kind."""

import re
from collections import Counter
from dataclasses import dataclass

KINDS = ["matrix", "multiply", "memory", "other"]


@dataclass(frozen=True)
class Syntax:
    """Patterns for the lines of one assembly language, without their comments."""

    instruction: str
    # It captures a label, or else a distance from the next instruction.
    branch: str
    matrix: str
    multiply: str
    memory: str

    def classify(self, instruction: str) -> str:
        """Returns one of `KINDS`."""
        kinds = (k for k in KINDS[:-1] if re.search(getattr(self, k), instruction))
        return next(kinds, KINDS[-1])

    def count_main_loop(self, text: str) -> dict[str, int]:
        """Counts the shortest loop with the most products, or else the whole kernel."""
        instructions: list[str] = []
        labels = {}
        for line in map(str.strip, text.splitlines()):
            if label := re.match(r"([\w.]+):(\s|$)", line):
                labels[label[1]] = len(instructions)
            elif re.match(self.instruction, line):
                # Adreno repeats an instruction over neighbouring registers.
                repeats = re.search(r"\(rpt(\d)\)", line)
                instructions += [line] * (1 + int(repeats[1]) if repeats else 1)
        kinds = [self.classify(instruction) for instruction in instructions]
        loops = []
        for end, instruction in enumerate(instructions, 1):
            if branch := re.search(self.branch, instruction):
                to = branch[1]
                start = end + int(to) if to[0] == "-" else labels.get(to, end)
                loops += [Counter(kinds[start:end])] if start < end else []
        product = "matrix" if "matrix" in kinds else "multiply"
        main = max(
            (loop for loop in loops if loop[product]),
            key=lambda loop: (loop[product], -loop.total()),
            default=Counter(kinds),
        )
        return {kind: main[kind] for kind in KINDS}
