#include "run/review/mr-review.h"

#include "drivers/mr-location.h"
#include "run/review/mr-schema-marks.h"

/* Two checkouts of one design must not look as if they read different files. */
static MrProject *
dup_moved (const MrProject *project, const char *folder)
{
  MrProject *moved = mr_project_new (folder);

  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; i < mr_project_list (project, kind)->len; i++)
      mr_project_put (moved, mr_object_ref (mr_project_list (project, kind)->pdata[i]));
  return moved;
}

static GPtrArray *
compare (const MrProject *before, const MrProject *after, GHashTable *const *marks)
{
  g_autoptr (MrProject) earlier =
      marks != NULL ? mr_schema_marks_show (before, marks[0], marks[1]) : mr_project_ref (before);
  g_autoptr (MrProject) later =
      marks != NULL ? mr_schema_marks_show (after, marks[1], marks[0]) : mr_project_ref (after);

  return mr_compare_projects (earlier, later);
}

MrReview *
mr_review_new (const MrProject *before, const char *before_label, const MrProject *after,
               const char *after_label, GHashTable *const *marks, const MrRunOptions *options,
               GError **error)
{
  g_autoptr (GTimeZone) zone = mr_context_dup_zone (after, options->context, error);
  MrReview *self;

  if (zone == NULL)
    return NULL;
  self = g_new0 (MrReview, 1);
  self->before = dup_moved (before, mr_project_get_folder (after));
  self->after = mr_project_ref (after);
  self->labels[0] = g_strdup (before_label);
  self->labels[1] = g_strdup (after_label);
  self->comparisons = compare (self->before, after, marks);
  self->effects = mr_review_list_effects (self, options);
  self->impacts = mr_review_list_impacts (self);
  return self;
}

void
mr_review_free (MrReview *self)
{
  g_clear_pointer (&self->results, g_ptr_array_unref);
  g_ptr_array_unref (self->impacts);
  g_ptr_array_unref (self->effects);
  g_ptr_array_unref (self->comparisons);
  g_free (self->labels[0]);
  g_free (self->labels[1]);
  mr_project_unref (self->before);
  mr_project_unref (self->after);
  g_free (self);
}
