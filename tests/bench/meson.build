bench_programs = programs
if build_designer
  bench_programs += executable('bench-canvas', 'bench-canvas.c', dependencies: [ui, test_support])
endif

# What `./run bench` builds.
alias_target('bench-programs', bench_programs)
