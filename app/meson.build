programs = []
if build_designer
  subdir('gui')
  designer = executable('millrace-designer', designer_sources, dependencies: ui, install: true)
  programs += designer
endif
