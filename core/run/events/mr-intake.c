#include "run/events/mr-intake.h"

#include "plan/delta/mr-events-design.h"
#include "run/events/mr-tap.h"

struct _MrIntake
{
  MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  GPtrArray *taps, *inlets;
};

struct _MrInlet
{
  MrIntake *intake;
  MrStrategy strategy;
  GPtrArray *taps;
  GError *problem;  /* (nullable): why it cannot be filled */
  gint64 seen;      /* the sum of the taps' last entries, when it was last filled */
  gboolean yielded; /* a bulk queue had to wait for the others */
  gboolean closed;
};

static void
inlet_free (gpointer data)
{
  MrInlet *self = data;

  g_ptr_array_unref (self->taps);
  g_clear_error (&self->problem);
  g_free (self);
}

MrIntake *
mr_intake_new (const MrProject *project, const MrRunOptions *options, GCancellable *cancellable)
{
  MrIntake *self = g_new (MrIntake, 1);

  *self = (MrIntake){ mr_project_ref (project), options, cancellable,
                      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_tap_free),
                      g_ptr_array_new_with_free_func (inlet_free) };
  return self;
}

void
mr_intake_free (MrIntake *self)
{
  g_ptr_array_unref (self->inlets);
  g_ptr_array_unref (self->taps);
  mr_project_unref (self->project);
  g_free (self);
}

static MrTap *
get_tap (MrIntake *self, const MrDatastore *head, const char *keeper)
{
  for (guint i = 0; i < self->taps->len; i++)
    if (mr_tap_get_head (self->taps->pdata[i]) == head
        && g_str_equal (mr_tap_get_keeper (self->taps->pdata[i]), keeper))
      return self->taps->pdata[i];
  g_ptr_array_add (self->taps,
                   mr_tap_new (self->project, head, keeper, self->options, self->cancellable));
  return self->taps->pdata[self->taps->len - 1];
}

static gboolean
is_bulk (const MrTap *tap)
{
  return g_str_equal (mr_object_get (mr_tap_get_head (tap), "priority"), "bulk");
}

static void
add_taps (MrInlet *self, const MrMapping *mapping)
{
  const MrProject *project = self->intake->project;
  const char *context = self->intake->options->context;
  g_autoptr (GPtrArray) heads = mr_events_list_heads (project, context, mapping);
  g_autofree char *keeper =
      heads->len > 0 ? mr_events_dup_keeper (project, context, mapping) : NULL;

  if (heads->len > 0 && keeper == NULL && self->problem == NULL)
    mr_fail (&self->problem, MR_ERROR_INVALID,
             _ ("Mapping “%s”: the events of “%s” must be kept in the target, which only SQLite, "
                "PostgreSQL and MariaDB can do. Load a table there, and this target from that."),
             mapping->object.name, mr_object_get_name (heads->pdata[0]));
  for (guint i = 0; keeper != NULL && !self->intake->options->dry_run && i < heads->len; i++)
    {
      MrTap *tap = get_tap (self->intake, heads->pdata[i], keeper);

      if (!g_ptr_array_find (self->taps, tap, NULL))
        g_ptr_array_insert (self->taps, is_bulk (tap) ? -1 : 0, tap);
    }
}

MrInlet *
mr_intake_add (MrIntake *self, const GPtrArray *mappings, MrStrategy strategy)
{
  MrInlet *inlet = g_new (MrInlet, 1);

  *inlet = (MrInlet){ self, strategy, g_ptr_array_new () };
  for (guint i = 0; i < mappings->len; i++)
    add_taps (inlet, mappings->pdata[i]);
  g_ptr_array_add (self->inlets, inlet);
  return inlet;
}

/* Whether a real-time load is running, on @tap or with NULL on anything. */
static gboolean
has_realtime (const MrIntake *self, const MrTap *tap)
{
  for (guint i = 0; i < self->inlets->len; i++)
    {
      const MrInlet *inlet = self->inlets->pdata[i];

      if (inlet->strategy == MR_STRATEGY_REALTIME && !inlet->closed
          && (tap == NULL || g_ptr_array_find (inlet->taps, tap, NULL)))
        return TRUE;
    }
  return FALSE;
}

static gboolean
is_behind (const MrIntake *self)
{
  for (guint i = 0; i < self->taps->len; i++)
    if (!is_bulk (self->taps->pdata[i]) && mr_tap_has_more (self->taps->pdata[i])
        && has_realtime (self, self->taps->pdata[i]))
      return TRUE;
  return FALSE;
}

static gint64
add_up_lasts (const MrInlet *self)
{
  gint64 sum = 0;

  for (guint i = 0; i < self->taps->len; i++)
    sum += mr_tap_get_last (self->taps->pdata[i]);
  return sum;
}

static MrDraw
choose_draw (const MrInlet *self)
{
  if (self->strategy == MR_STRATEGY_REALTIME && !self->intake->options->until_idle)
    return MR_DRAW_READY;
  return self->strategy != MR_STRATEGY_BATCH && has_realtime (self->intake, NULL) ? MR_DRAW_PORTION
                                                                                  : MR_DRAW_ALL;
}

gboolean
mr_inlet_fill (MrInlet *self, GError **error)
{
  if (self->problem != NULL)
    return mr_fail (error, self->problem->code, "%s", self->problem->message);
  self->yielded = FALSE;
  for (guint i = 0; i < self->taps->len; i++)
    {
      MrTap *tap = self->taps->pdata[i];
      MrDraw draw = choose_draw (self);

      if (is_bulk (tap) && draw != MR_DRAW_ALL && is_behind (self->intake))
        {
          self->yielded = TRUE;
          draw = MR_DRAW_NOTHING;
        }
      if (!mr_tap_draw (tap, draw, error)
          || (draw != MR_DRAW_NOTHING && !mr_tap_has_more (tap) && !has_realtime (self->intake, tap)
              && !mr_tap_release (tap, error)))
        return FALSE;
    }
  self->seen = add_up_lasts (self);
  return TRUE;
}

/* A slower load does not chase a queue that a real-time one is draining anyway. */
gboolean
mr_inlet_has_more (const MrInlet *self)
{
  for (guint i = 0; i < self->taps->len; i++)
    if (mr_tap_has_more (self->taps->pdata[i])
        && (self->strategy == MR_STRATEGY_REALTIME || self->intake->options->every == 0
            || !has_realtime (self->intake, self->taps->pdata[i])))
      return TRUE;
  return self->yielded;
}

gboolean
mr_inlet_expect_news (MrInlet *self, MrWaker *waker)
{
  if (mr_inlet_has_more (self) || add_up_lasts (self) != self->seen)
    return TRUE;
  for (guint i = 0; i < self->taps->len; i++)
    {
      GPollFD polled = { mr_tap_get_descriptor (self->taps->pdata[i]), G_IO_IN };

      if (polled.fd >= 0 && waker != NULL)
        mr_waker_expect (waker, polled.fd);
      else if (polled.fd >= 0 && g_poll (&polled, 1, 0) > 0)
        return TRUE;
    }
  return FALSE;
}

gboolean
mr_inlet_tidy (MrInlet *self, GError **error)
{
  for (guint i = 0; self->strategy != MR_STRATEGY_BATCH && i < self->taps->len; i++)
    if (!mr_tap_tidy (self->taps->pdata[i], error))
      return FALSE;
  return TRUE;
}

/* A queue that cannot be let go in due form is as after a crash, which the next run copes with. */
void
mr_inlet_close (MrInlet *self)
{
  self->closed = TRUE;
  for (guint i = 0; i < self->taps->len; i++)
    if (!has_realtime (self->intake, self->taps->pdata[i]))
      mr_tap_release (self->taps->pdata[i], NULL);
}
