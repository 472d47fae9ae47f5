#include "mr-test-faults.h"

#include "drivers/mr-driver.h"

#define MAX_DRIVERS 16

typedef struct
{
  MrDriver driver;
  const MrDriver *real;
} Wrapper;

typedef struct
{
  MrReader reader;
  MrReader *real;
} Reader;

typedef struct
{
  MrWriter writer;
  MrWriter *real;
} Writer;

static Wrapper wrappers[MAX_DRIVERS];
static const MrDriver *drivers[MAX_DRIVERS + 1];
static int countdown;
static const char *failed;

#define REAL(session) (((const Wrapper *) (session)->driver)->real)

static gboolean
passes (const char *call, GError **error)
{
  if (!g_atomic_int_dec_and_test (&countdown))
    return TRUE;
  failed = call;
  return mr_fail (error, MR_ERROR_IO, "The call %s was made to fail.", call);
}

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  MrReader *real = ((Reader *) reader)->real;
  gboolean done = passes ("reader.read", error) && real->read (real, batch, error);

  reader->progress = real->progress;
  return done;
}

static void
reader_free (MrReader *reader)
{
  mr_reader_free (((Reader *) reader)->real);
  g_free (reader);
}

static MrReader *
wrap_reader (MrReader *real)
{
  Reader self = { .real = real };

  if (real == NULL)
    return NULL;
  self.reader = (MrReader){ reader_read, reader_free, real->n_columns, real->progress };
  return g_memdup2 (&self, sizeof self);
}

static gboolean
writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  MrWriter *real = ((Writer *) writer)->real;

  return passes ("writer.write", error) && real->write (real, batch, error);
}

static gboolean
writer_finish (MrWriter *writer, GError **error)
{
  MrWriter *real = ((Writer *) writer)->real;

  return passes ("writer.finish", error) && real->finish (real, error);
}

static void
writer_free (MrWriter *writer)
{
  mr_writer_free (((Writer *) writer)->real);
  g_free (writer);
}

static MrWriter *
wrap_writer (MrWriter *real)
{
  Writer self = { { writer_write, writer_finish, writer_free }, real };

  return real != NULL ? g_memdup2 (&self, sizeof self) : NULL;
}

static MrSession *
faulty_open (const MrLocation *location, MrAccess access, GCancellable *cancellable, GError **error)
{
  MrSession *session =
      passes ("open", error) ? REAL (location)->open (location, access, cancellable, error) : NULL;

  if (session != NULL)
    session->driver = location->driver;
  return session;
}

/* A commit can also go through, and its answer be lost. */
static gboolean
faulty_commit (MrSession *self, GError **error)
{
  if (passes ("commit", error))
    return REAL (self)->commit (self, error) && passes ("the answer to commit", error);
  REAL (self)->rollback (self);
  return FALSE;
}

#define UNPACK(...) __VA_ARGS__
#define FAULTY(type, call, wrap, parameters, ...)                                                  \
  static type faulty_##call (MrSession *self, UNPACK parameters, GError **error)                   \
  {                                                                                                \
    return passes (#call, error) ? wrap (REAL (self)->call (self, __VA_ARGS__, error)) : (type) 0; \
  }

/* clang-format off */
FAULTY (MrDatastore *, describe, , (const MrDatastore *known, gboolean examine), known, examine)
FAULTY (MrReader *, read, wrap_reader, (const MrDatastore *table, const GPtrArray *columns),
        table, columns)
FAULTY (MrWriter *, write, wrap_writer,
        (const MrDatastore *table, MrTableRole role, const GPtrArray *columns), table, role, columns)
FAULTY (gboolean, snapshot, , (const GPtrArray *tables), tables)
FAULTY (gboolean, execute, , (const char *sql, gint64 *out_rows), sql, out_rows)
FAULTY (MrReader *, query, wrap_reader, (const char *sql, const GArray *fields), sql, fields)
FAULTY (gboolean, alter, , (const MrDatastore *wanted), wanted)
FAULTY (GStrv, list_unique_columns, , (const MrDatastore *table), table)
FAULTY (MrSourceFacts *, describe_source, , (const MrDatastore *table), table)
FAULTY (gboolean, recognize, , (const MrDatastore *table, gboolean *out_marked), table, out_marked)
FAULTY (gboolean, get_versions, , (MrVersions *out_versions), out_versions)
FAULTY (gboolean, lock, , (const char *name), name)
/* clang-format on */

static gboolean
faulty_begin (MrSession *self, GError **error)
{
  return passes ("begin", error) && REAL (self)->begin (self, error);
}

#define WRAP(call) self->call = self->call != NULL ? faulty_##call : NULL

static void
wrap_calls (MrDriver *self)
{
  WRAP (open);
  WRAP (describe);
  WRAP (read);
  WRAP (write);
  WRAP (begin);
  WRAP (commit);
  WRAP (snapshot);
  WRAP (execute);
  WRAP (query);
  WRAP (alter);
  WRAP (list_unique_columns);
  WRAP (describe_source);
  WRAP (recognize);
  WRAP (get_versions);
  WRAP (lock);
}

void
mr_test_faults_start (int n)
{
  const MrDriver *const *real = mr_drivers_get ();

  for (guint i = 0; real[i] != NULL; i++)
    {
      g_assert_cmpuint (i, <, MAX_DRIVERS);
      wrappers[i] = (Wrapper){ *real[i], real[i] };
      wrap_calls (&wrappers[i].driver);
      drivers[i] = &wrappers[i].driver;
    }
  countdown = n;
  failed = NULL;
  mr_drivers_replace (drivers);
}

const char *
mr_test_faults_stop (void)
{
  mr_drivers_replace (NULL);
  return failed;
}
