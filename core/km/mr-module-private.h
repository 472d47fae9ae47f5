/* What parsing a module hands to rendering it. Private to this folder. */
#pragma once

#include "km/mr-module.h"
#include "km/mr-template.h"

typedef struct
{
  MrModuleStep step; /* without parts */
  guint line;
  /* Slots in the program, or 0 where the step has none. */
  guint condition;
  guint parts[MR_N_PARTS];
} MrStepCode;

struct _MrModuleCode
{
  MrProgram *program;
  GArray *steps;      /* MrStepCode */
  GArray *options;    /* MrPropertySpec, ending in an empty one */
  GArray *picks;      /* MrOptionPick, for each of @options */
  GArray *columns;    /* MrModuleColumn, likewise */
  GArray *work;       /* MrModuleWork, likewise */
  GPtrArray *strings; /* the GStrv that the specs and steps borrow */
};

/* Returns: (transfer full): a module without a name, options or steps. */
MrModule *mr_module_new (const char *source);

/* Sets @error from @fault, whose message it frees. @step may be NULL. Returns FALSE. */
gboolean mr_module_fail (const MrModule *self, const char *step, MrFault *fault, GError **error);

extern const char *const mr_module_kind_names[];

/* Returns: (transfer full) (nullable): an a{sv} with every option of the module. */
GVariant *mr_module_type_options (const MrModule *self, GHashTable *options, GError **error);
