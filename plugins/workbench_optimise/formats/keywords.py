"""The words that the dialects of algebra share, as regular expressions."""

SENSE = r"(max|min)(?:imi[sz]e|imum)?\b"
SUBJECT_TO = r"(?:subject\s+to|such\s+that|s\. ?t\.?|st\.?|s/t)(?!\w)"
KINDS = {
    "integer": r"int|integers?|integral|gen|generals?|gin|in\s+[ZℤNℕ]\+?",
    "binary": r"bin|binary|binaries|in\s*\{\s*0\s*,\s*1\s*\}",
    "free": r"free|urs|unrestricted(?:\s+in\s+sign)?|in\s+[Rℝ]",
    "semi": r"semi[- ]?continuous|semis?",
}
KIND = "(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in KINDS.items()) + ")"
ENDING = r"(?=[ \t]*[\n;,.])"
LAST_KIND = rf"(?:(?:and|is|are)\s+)?{KIND}{ENDING}"
# User cuts and lazy constraints hold like any others. Their headings only tell a solver when to look at them.
HEADING = (
    rf"(?:(?P<constraints>{SUBJECT_TO}|constraints|lazy\s+constraints(?:[ \t]+[123])?|user\s+cuts)"
    r"|(?P<bounds>bounds?)|(?P<end>end\.?)"
    r"|(?P<foreign>sos[12]?|gen(?:eral)?\s*constr(?:aint)?s?|pwl(?:obj)?"
    r"|(?:semi[- ]?|partial\s+)integers?)"
    rf"|{KIND})[ \t]*:?[ \t]*(?=\n)"
)
LINDO_STATEMENT = r"(int|inte|integer|gin|free|sub|slb)[ \t]+([\w.]+)(?:[ \t]+(\S+))?[ \t]*(?=\n)"
