/* The commands that draw a workflow. A link that would close a cycle is refused. A new workflow is
 * mr_edit_add() of an empty one. */
#pragma once

#include "edit/mr-edit.h"
#include "model/mr-workflow.h"

/* Adds a step without links or a place, named @name or as near to it as is free.
 * Returns: (transfer none): the step, valid until the next command. */
const MrWorkflowStep *mr_edit_add_step (MrEdit *self, const char *workflow, MrWorkKind kind,
                                        const char *name, GError **error);
/* Makes it a step of @kind, with those of its properties that that has too. */
gboolean mr_edit_convert_step (MrEdit *self, const char *workflow, const char *step,
                               MrWorkKind kind, GError **error);
/* An empty or NULL @value unsets the property. */
gboolean mr_edit_set_step (MrEdit *self, const char *workflow, const char *step,
                           const char *property, const char *value, GError **error);
/* Makes @step wait for @earlier, or with !@linked no longer. */
gboolean mr_edit_link_steps (MrEdit *self, const char *workflow, const char *earlier,
                             const char *step, MrLink link, gboolean linked, GError **error);
/* Makes @step come after each ordinary step that nothing comes after yet. */
gboolean mr_edit_append_step (MrEdit *self, const char *workflow, const char *step, GError **error);
gboolean mr_edit_move_step (MrEdit *self, const char *workflow, const char *step, int x, int y,
                            GError **error);
gboolean mr_edit_rename_step (MrEdit *self, const char *workflow, const char *step,
                              const char *new_name, GError **error);
/* What came after it then comes after what it came after. It is refused while an exception step
 * catches only this one, as that would become an ordinary step. */
gboolean mr_edit_remove_step (MrEdit *self, const char *workflow, const char *step, GError **error);
/* Places all steps afresh, or those without a place. */
gboolean mr_edit_lay_out_workflow (MrEdit *self, const char *workflow, gboolean all,
                                   GError **error);
