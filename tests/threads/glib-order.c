/* Tells ThreadSanitizer of the order that GLib gives to threads. GLib locks with futexes and is not
 * instrumented, so that all it guards would pass for races. Linked into the runner, each function
 * here stands in for GLib's own, for GIO and libsoup too. */
#include <dlfcn.h>
#include <gio/gio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __tsan_acquire (void *address);
void __tsan_release (void *address);
void __tsan_ignore_thread_begin (void);
void __tsan_ignore_thread_end (void);
const char *__tsan_default_suppressions (void);

const char *
__tsan_default_suppressions (void)
{
  /* That hint to the kernel is meant to meet descriptors that were closed meanwhile. */
  return "race:^start_back$\n"
         /* GLib allocates these locks on first use, and publishes them by unseen atomics. */
         "race:^g_rw_lock_\n"
         "race:^g_variant_type_info_get$\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */

#define ACQUIRE(address) __tsan_acquire ((void *) (address))
#define RELEASE(address) __tsan_release ((void *) (address))
/* A queue allocates a link for each item after the release, under a lock of its own. */
#define BEGIN_PUSH(address) (__tsan_ignore_thread_begin (), RELEASE (address))
#define END_PUSH __tsan_ignore_thread_end ()
/* GLib's function of that name. */
#define REAL(name)                                                                                 \
  ({                                                                                               \
    static void *known;                                                                            \
    ((__typeof__ (&(name))) find (&known, #name));                                                 \
  })

static void *
find (void **known, const char *name)
{
  /* Relaxed, so that the look-up orders nothing. */
  if (__atomic_load_n (known, __ATOMIC_RELAXED) == NULL)
    __atomic_store_n (known, dlsym (RTLD_NEXT, name), __ATOMIC_RELAXED);
  return __atomic_load_n (known, __ATOMIC_RELAXED);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters take none */
#define WRAP(name, parameters, arguments, before, after)                                           \
  void (name) parameters                                                                           \
  {                                                                                                \
    before;                                                                                        \
    REAL (name) arguments;                                                                         \
    after;                                                                                         \
  }
#define WRAP_RESULT(type, name, parameters, arguments, before, after)                              \
  type (name) parameters                                                                           \
  {                                                                                                \
    type result;                                                                                   \
                                                                                                   \
    before;                                                                                        \
    result = REAL (name) arguments;                                                                \
    after;                                                                                         \
    return result;                                                                                 \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
/* Whoever drops the last reference frees what the others have used. */
#define WRAP_UNREF(name, type) WRAP (name, (type self), (self), RELEASE (self); ACQUIRE (self), )
/* The first caller makes a text for all, under a lock that GLib takes by an inner call. */
#define WRAP_KEPT(name)                                                                            \
  WRAP_RESULT (const char *, name, (void), (), __tsan_ignore_thread_begin (),                      \
               __tsan_ignore_thread_end ())

/* clang-format off */
WRAP (g_mutex_lock, (GMutex *m), (m), , ACQUIRE (m))
WRAP (g_mutex_unlock, (GMutex *m), (m), RELEASE (m), )
WRAP_RESULT (gboolean, g_mutex_trylock, (GMutex *m), (m), , if (result) ACQUIRE (m))
WRAP (g_cond_wait, (GCond *c, GMutex *m), (c, m), RELEASE (m), ACQUIRE (m))
WRAP_RESULT (gboolean, g_cond_wait_until, (GCond *c, GMutex *m, gint64 end), (c, m, end),
             RELEASE (m), ACQUIRE (m))
WRAP (g_bit_lock, (volatile gint *at, gint bit), (at, bit), , ACQUIRE (at))
WRAP (g_bit_unlock, (volatile gint *at, gint bit), (at, bit), RELEASE (at), )

WRAP_RESULT (gboolean, g_once_init_enter, (volatile void *at), (at), , ACQUIRE (at))
WRAP (g_once_init_leave, (volatile void *at, gsize value), (at, value), RELEASE (at), )

WRAP (g_async_queue_push, (GAsyncQueue *q, gpointer item), (q, item), BEGIN_PUSH (q), END_PUSH)
WRAP_RESULT (gpointer, g_async_queue_pop, (GAsyncQueue *q), (q), , ACQUIRE (q))
WRAP_RESULT (gpointer, g_async_queue_try_pop, (GAsyncQueue *q), (q), , ACQUIRE (q))
WRAP_RESULT (gpointer, g_async_queue_timeout_pop, (GAsyncQueue *q, guint64 time), (q, time), ,
             ACQUIRE (q))

WRAP_RESULT (gboolean, g_cancellable_is_cancelled, (GCancellable *c), (c), , if (result) ACQUIRE (c))
WRAP (g_cancellable_cancel, (GCancellable *c), (c), if (c != NULL) RELEASE (c), )

WRAP_UNREF (g_array_unref, GArray *)
WRAP_UNREF (g_async_queue_unref, GAsyncQueue *)
WRAP_UNREF (g_hash_table_unref, GHashTable *)
WRAP_UNREF (g_ptr_array_unref, GPtrArray *)

WRAP_KEPT (g_get_home_dir)
WRAP_KEPT (g_get_host_name)
WRAP_KEPT (g_get_tmp_dir)
WRAP_KEPT (g_get_user_name)
WRAP_KEPT (g_get_user_runtime_dir)
WRAP_KEPT (g_get_user_state_dir)
/* clang-format on */

static _Thread_local struct
{
  GOnce *once;
  GThreadFunc function;
} first;

static gpointer
run_once (gpointer data)
{
  GOnce *once = first.once;
  gpointer result = first.function (data);

  RELEASE (&once->status);
  return result;
}

gpointer
g_once_impl (GOnce *once, GThreadFunc function, gpointer data)
{
  gpointer result;

  first.once = once;
  first.function = function;
  result = REAL (g_once_impl) (once, run_once, data);
  ACQUIRE (&once->status);
  return result;
}

static _Thread_local GDestroyNotify box_clear;

static void
clear_box (gpointer box)
{
  ACQUIRE (box);
  if (box_clear != NULL)
    box_clear (box);
}

void
g_atomic_rc_box_release_full (gpointer box, GDestroyNotify clear)
{
  RELEASE (box);
  box_clear = clear;
  REAL (g_atomic_rc_box_release_full) (box, clear_box);
}

/* A function that GLib calls on another thread than the one that asked for it. */
typedef struct
{
  GFunc function;
  gpointer data;
} Work;

static void
work (gpointer item, gpointer data)
{
  Work *self = data;

  ACQUIRE (self);
  self->function (item, self->data);
  RELEASE (&self->data);
}

GThreadPool *
g_thread_pool_new (GFunc function, gpointer data, gint max_threads, gboolean exclusive,
                   GError **error)
{
  return REAL (g_thread_pool_new) (work, g_memdup2 (&(Work){ function, data }, sizeof (Work)),
                                   max_threads, exclusive, error);
}

WRAP_RESULT (gboolean, g_thread_pool_push, (GThreadPool * pool, gpointer item, GError **error),
             (pool, item, error), BEGIN_PUSH (pool->user_data), END_PUSH)

void
g_thread_pool_free (GThreadPool *pool, gboolean immediate, gboolean wait)
{
  Work *self;

  /* The last of its threads may be the one that frees it. */
  __tsan_ignore_thread_begin ();
  self = pool->user_data;
  REAL (g_thread_pool_free) (pool, immediate, wait);
  __tsan_ignore_thread_end ();
  if (wait)
    ACQUIRE (&self->data);
}

/* An idle source carries work to the thread that runs its context. */
WRAP_RESULT (guint, g_source_attach, (GSource * source, GMainContext *context), (source, context),
             BEGIN_PUSH (source), END_PUSH)

static gboolean
dispatch_idle (GSource *source, GSourceFunc callback, gpointer data)
{
  ACQUIRE (source);
  return g_idle_funcs.dispatch (source, callback, data);
}

GSource *
g_idle_source_new (void)
{
  static GSourceFuncs funcs;
  static gsize ready;
  GSource *source = REAL (g_idle_source_new) ();

  if (g_once_init_enter (&ready))
    {
      funcs = g_idle_funcs;
      funcs.dispatch = dispatch_idle;
      g_once_init_leave (&ready, 1);
    }
  g_source_set_funcs (source, &funcs);
  return source;
}
