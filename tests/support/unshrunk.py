"""Settings for a property test whose examples each load a model.

Hypothesis keeps the traceback of every failing example, and so its model, and shrinking tries thousands.
"""

from hypothesis import Phase, settings

unshrunk = settings(phases=[Phase.explicit, Phase.reuse, Phase.generate], report_multiple_bugs=False)
