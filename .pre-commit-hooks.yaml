- id: xreview-pre-push
  name: xreview gate (what is pushed)
  description: Refuses a push whose content has not passed the cross-provider gate.
  entry: xreview hook pre-push
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true

- id: xreview-pre-commit
  name: xreview gate (what is staged)
  description: Refuses a commit whose content has not passed the cross-provider gate.
  entry: xreview hook pre-commit
  language: system
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
