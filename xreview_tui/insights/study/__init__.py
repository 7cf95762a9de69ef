"""The study: which reviews could have been skipped? It only ever watches.

Freezing pins the model, the prompt, the thresholds and the stopping rule. A review's score is
P(Yes) / (P(Yes) + P(No)) for the model's next token, and one that cannot be scored counts as not
skipped. Each score is sealed into a hash chain before any label joins it. The chain is unsigned.

A review is MATERIAL if any of its findings is. Reviews count in the order of scoring, up to the
first without a label, or those with no findings would make skipping look safe. Collection stops
once 80 labelled reviews have reached 0.90, or 400 are labelled. The result is:

- `empty` if nothing is labelled or would be skipped, and `baselines_only` without a model;
- `insufficient` while fewer than 50 labelled reviews reach 0.90;
- `candidate` if a threshold with 50 skips or more misses fewer than both baselines, and the upper
  bound of its miss rate is within 10% and below chance. UNCERTAIN counts as a miss;
- `negative` otherwise.
"""
