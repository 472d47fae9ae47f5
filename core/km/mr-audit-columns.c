#include "km/mr-audit-columns.h"

static const MrModuleColumn columns[] = {
  [MR_AUDIT_RUN] = { "audit_run", .type = { .kind = MR_KIND_INTEGER }, .updates = TRUE },
  [MR_AUDIT_TIME] = { "audit_time", .type = { .kind = MR_KIND_TIMESTAMPTZ }, .updates = TRUE },
  [MR_AUDIT_SOURCE] = { "audit_source", .type = { .kind = MR_KIND_TEXT }, .updates = TRUE },
  { NULL },
};

const MrModuleColumn *
mr_audit_columns_get (const MrComponent *target)
{
  return mr_properties_get_boolean (target->properties, "audit")
             ? columns
             : &columns[G_N_ELEMENTS (columns) - 1];
}
