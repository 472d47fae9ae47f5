#include "edit/mr-undo.h"

#include "base/mr-error.h"

typedef struct
{
  char *label;
  GArray *changes; /* MrChange */
} Step;

struct _MrUndo
{
  GQueue steps[2]; /* by direction, the next one first */
  char *merge_key; /* of the last step, while more can join it */
};

static void
step_free (gpointer data)
{
  Step *step = data;

  g_free (step->label);
  g_array_unref (step->changes);
  g_free (step);
}

MrUndo *
mr_undo_new (void)
{
  return g_new0 (MrUndo, 1);
}

void
mr_undo_free (MrUndo *self)
{
  g_queue_clear_full (&self->steps[MR_UNDO], step_free);
  g_queue_clear_full (&self->steps[MR_REDO], step_free);
  g_free (self->merge_key);
  g_free (self);
}

static const Step *
get_next (const MrUndo *self, MrUndoDirection direction)
{
  return self->steps[direction].head != NULL ? self->steps[direction].head->data : NULL;
}

void
mr_undo_push (MrUndo *self, const MrProject *before, const MrProject *after, const char *label,
              const char *merge_key)
{
  gboolean joins = merge_key != NULL && g_strcmp0 (merge_key, self->merge_key) == 0;
  g_autoptr (MrProject) earlier = joins ? mr_undo_peek (self, MR_UNDO, before, NULL) : NULL;
  Step *step = g_new0 (Step, 1);

  step->label = g_strdup (label);
  step->changes = mr_project_diff (earlier != NULL ? earlier : before, after);
  if (earlier != NULL)
    mr_undo_drop (self, MR_UNDO);
  g_queue_push_head (&self->steps[MR_UNDO], step);
  if (self->steps[MR_UNDO].length > MR_UNDO_MAX_STEPS)
    step_free (g_queue_pop_tail (&self->steps[MR_UNDO]));
  g_queue_clear_full (&self->steps[MR_REDO], step_free);

  g_free (self->merge_key);
  self->merge_key = g_strdup (merge_key);
}

const char *
mr_undo_get_label (const MrUndo *self, MrUndoDirection direction)
{
  const Step *step = get_next (self, direction);

  return step != NULL ? step->label : NULL;
}

MrProject *
mr_undo_peek (const MrUndo *self, MrUndoDirection direction, const MrProject *project,
              GError **error)
{
  const Step *step = get_next (self, direction);
  g_autoptr (MrProject) result = mr_project_copy (project);

  if (step == NULL)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND, "%s",
                         direction == MR_UNDO ? _ ("There is nothing to undo.")
                                              : _ ("There is nothing to redo."));

  for (guint i = 0; i < step->changes->len; i++)
    {
      const MrChange *change = &g_array_index (step->changes, MrChange, i);
      const MrObject *from = direction == MR_UNDO ? change->after : change->before;
      const MrObject *to = direction == MR_UNDO ? change->before : change->after;
      const MrObject *object = to != NULL ? to : from;

      if (mr_project_get (project, object->kind, object->name) != from)
        return mr_fail_null (error, MR_ERROR_CONFLICT,
                             _ ("The %s “%s” has been changed elsewhere since “%s”, and that work "
                                "would be lost. Change it by hand instead."),
                             _ (mr_object_kind_get_name (object->kind)), object->name, step->label);
      if (to != NULL)
        mr_project_put (result, mr_object_ref (to));
      else
        mr_project_remove (result, object->kind, object->name);
    }
  return g_steal_pointer (&result);
}

void
mr_undo_advance (MrUndo *self, MrUndoDirection direction)
{
  g_clear_pointer (&self->merge_key, g_free);
  g_queue_push_head (&self->steps[direction == MR_UNDO ? MR_REDO : MR_UNDO],
                     g_queue_pop_head (&self->steps[direction]));
}

void
mr_undo_drop (MrUndo *self, MrUndoDirection direction)
{
  g_clear_pointer (&self->merge_key, g_free);
  step_free (g_queue_pop_head (&self->steps[direction]));
}
