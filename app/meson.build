subdir('cli')
# The runner does not link without the SELECT importer.
millrace = disabler()
if import('fs').is_dir('../core/model/import')
  millrace = executable('millrace', cli_sources, dependencies: core, install: true)
endif

programs = [millrace]
if build_designer
  subdir('gui')
  designer = executable('millrace-designer', designer_sources, dependencies: ui, install: true)
  programs += designer
endif

# What `./run build` builds.
alias_target('programs', programs)
