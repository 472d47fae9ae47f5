#include "km/mr-sandbox.h"

#include "km/mr-lua-library.h"
#include "km/mr-output.h"

#include <lauxlib.h>
#include <time.h>

#define MEGABYTE ((gsize) 1 << 20)
#define HOOK_INTERVAL 500
#define MAX_CACHED_PROGRAMS 16
#define CHUNK_NAME "=module"

/* Lua raises errors with longjmp(), so no function that it calls may own C memory. */
struct _MrSandbox
{
  lua_State *lua;
  gsize allocated;
  int library, programs, slots; /* references into the registry */
  guint n_programs;

  /* The render under way. */
  const MrProgram *program;
  GVariant *globals, *options;
  GPtrArray *held;    /* GVariant that are being converted */
  GPtrArray *waiting; /* those that will be if they are read */
  MrOutput output;
  gsize printed;
  guint instructions;
  gint64 deadline;
  gboolean past_limit;

  /* The call under way. */
  guint slot;
  gboolean holds;
  guint line;
};

static MrSandbox *
get_self (lua_State *lua)
{
  void *self;

  lua_getallocf (lua, &self);
  return self;
}

static void *
allocate (void *data, void *block, size_t old_size, size_t size)
{
  MrSandbox *self = data;
  gsize others = self->allocated - (block != NULL ? old_size : 0);

  if (size > MR_SANDBOX_MAX_MEMORY_MB * MEGABYTE - others)
    return NULL;
  self->allocated = others + size;
  return g_realloc (block, size);
}

static gint64
get_thread_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

/* One instruction can copy or compare megabytes, so time is limited too. */
static void
check_limits (lua_State *lua, lua_Debug *event)
{
  MrSandbox *self = get_self (lua);
  gint64 now = get_thread_time ();

  if (self->instructions == 0)
    self->deadline = now + MR_SANDBOX_MAX_SECONDS * (gint64) G_USEC_PER_SEC;
  self->instructions += HOOK_INTERVAL;
  if (self->instructions <= MR_SANDBOX_MAX_INSTRUCTIONS && now <= self->deadline)
    return;

  self->past_limit = TRUE;
  luaL_error (lua,
              _ ("it ran past the limit of %d instructions or %d seconds; look for a loop that "
                 "does not end"),
              MR_SANDBOX_MAX_INSTRUCTIONS, MR_SANDBOX_MAX_SECONDS);
}

static int
load_library (lua_State *lua)
{
  MrSandbox *self = get_self (lua);

  mr_lua_push_library (lua);
  self->library = luaL_ref (lua, LUA_REGISTRYINDEX);
  lua_newtable (lua);
  self->programs = luaL_ref (lua, LUA_REGISTRYINDEX);
  lua_newtable (lua);
  self->slots = luaL_ref (lua, LUA_REGISTRYINDEX);
  return 0;
}

static void
free_sandbox (gpointer data)
{
  MrSandbox *self = data;

  lua_close (self->lua);
  g_ptr_array_unref (self->held);
  g_ptr_array_unref (self->waiting);
  g_free (self);
}

static MrSandbox *
get_sandbox (void)
{
  static GPrivate key = G_PRIVATE_INIT (free_sandbox);
  MrSandbox *self = g_private_get (&key);

  if (self == NULL)
    {
      self = g_new0 (MrSandbox, 1);
      self->held = g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);
      self->waiting = g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);
      self->lua = lua_newstate (allocate, self);
      lua_pushcfunction (self->lua, load_library);
      lua_call (self->lua, 0, 0);
      g_private_set (&key, self);
    }
  return self;
}

static void push_variant (MrSandbox *self, GVariant *value);

/* Takes @value. */
static void
push_taken (MrSandbox *self, GVariant *value)
{
  g_ptr_array_add (self->held, value);
  push_variant (self, value);
  g_ptr_array_remove_index (self->held, self->held->len - 1);
}

/* The __index of a table with fields that wait, which its upvalue has by name. */
static int
index_waiting (lua_State *lua)
{
  lua_pushvalue (lua, 2);
  if (lua_rawget (lua, lua_upvalueindex (1)) == LUA_TNIL)
    return 1;
  push_variant (get_self (lua), lua_touserdata (lua, -1));
  lua_pushvalue (lua, 2);
  lua_pushvalue (lua, -2);
  lua_rawset (lua, 1);
  lua_pushvalue (lua, 2);
  lua_pushnil (lua);
  lua_rawset (lua, lua_upvalueindex (1));
  return 1;
}

/* Gives the table at the top a field that is converted when first read. Takes @value. */
static void
add_waiting (MrSandbox *self, const char *name, GVariant *value)
{
  lua_State *lua = self->lua;

  g_ptr_array_add (self->waiting, value);
  if (luaL_getmetafield (lua, -1, MR_LUA_WAITING) == LUA_TNIL)
    {
      lua_newtable (lua);
      lua_createtable (lua, 0, 2);
      lua_pushvalue (lua, -2);
      lua_setfield (lua, -2, MR_LUA_WAITING);
      lua_pushvalue (lua, -2);
      lua_pushcclosure (lua, index_waiting, 1);
      lua_setfield (lua, -2, "__index");
      lua_setmetatable (lua, -3);
    }
  lua_pushlightuserdata (lua, value);
  lua_setfield (lua, -2, name);
  lua_pop (lua, 1);
}

/* Lists of columns are most of what a module is given, and it reads few of them. */
static void
add_entry (MrSandbox *self, GVariant *dictionary, gsize index)
{
  GVariant *entry = g_variant_get_child_value (dictionary, index);
  GVariant *key = g_variant_get_child_value (entry, 0);
  GVariant *box = g_variant_get_child_value (entry, 1);
  GVariant *value = g_variant_get_variant (box);

  g_variant_unref (box);
  g_variant_unref (entry);
  g_ptr_array_add (self->held, key);
  if (g_variant_classify (value) == G_VARIANT_CLASS_ARRAY)
    add_waiting (self, g_variant_get_string (key, NULL), value);
  else
    {
      push_taken (self, value);
      lua_setfield (self->lua, -2, g_variant_get_string (key, NULL));
    }
  g_ptr_array_remove_index (self->held, self->held->len - 1);
}

static void
push_container (MrSandbox *self, GVariant *value)
{
  gboolean named = g_variant_is_of_type (value, G_VARIANT_TYPE_VARDICT);
  int count = (int) g_variant_n_children (value);

  lua_createtable (self->lua, named ? 0 : count, named ? count : 0);
  for (int i = 0; i < count; i++)
    if (named)
      add_entry (self, value, (gsize) i);
    else
      {
        push_taken (self, g_variant_get_child_value (value, (gsize) i));
        lua_rawseti (self->lua, -2, i + 1);
      }
}

static void
push_variant (MrSandbox *self, GVariant *value)
{
  lua_State *lua = self->lua;

  luaL_checkstack (lua, 6, NULL);
  switch (g_variant_classify (value))
    {
    case G_VARIANT_CLASS_STRING:
      lua_pushstring (lua, g_variant_get_string (value, NULL));
      break;
    case G_VARIANT_CLASS_BOOLEAN:
      lua_pushboolean (lua, g_variant_get_boolean (value));
      break;
    case G_VARIANT_CLASS_INT32:
      lua_pushinteger (lua, g_variant_get_int32 (value));
      break;
    case G_VARIANT_CLASS_UINT32:
      lua_pushinteger (lua, g_variant_get_uint32 (value));
      break;
    case G_VARIANT_CLASS_INT64:
      lua_pushinteger (lua, g_variant_get_int64 (value));
      break;
    case G_VARIANT_CLASS_DOUBLE:
      lua_pushnumber (lua, g_variant_get_double (value));
      break;
    case G_VARIANT_CLASS_ARRAY:
    case G_VARIANT_CLASS_TUPLE:
      push_container (self, value);
      break;
    case G_VARIANT_CLASS_MAYBE:
    case G_VARIANT_CLASS_VARIANT:
      if (g_variant_n_children (value) == 0)
        lua_pushnil (lua);
      else
        push_taken (self, g_variant_get_child_value (value, 0));
      break;
    default:
      g_error ("Templates take no values of type %s", g_variant_get_type_string (value));
    }
}

/* The __index of a table that stands for an a{sv}, whose entries are converted when first read. */
static int
index_lazily (lua_State *lua, GVariant *dictionary, const char *complaint)
{
  const char *name = luaL_checkstring (lua, 2);
  GVariant *value = g_variant_lookup_value (dictionary, name, NULL);

  if (value == NULL)
    return luaL_error (lua, complaint, name);

  push_taken (get_self (lua), value);
  lua_pushvalue (lua, 2);
  lua_pushvalue (lua, -2);
  lua_rawset (lua, 1);
  return 1;
}

static int
index_options (lua_State *lua)
{
  return index_lazily (lua, get_self (lua)->options, _ ("the module declares no option “%s”"));
}

static int
index_globals (lua_State *lua)
{
  MrSandbox *self = get_self (lua);

  lua_rawgeti (lua, LUA_REGISTRYINDEX, self->library);
  lua_pushvalue (lua, 2);
  if (lua_rawget (lua, -2) != LUA_TNIL)
    return 1;
  return index_lazily (lua, self->globals, _ ("“%s” is not defined"));
}

static void
push_lazy_table (lua_State *lua, lua_CFunction index)
{
  lua_newtable (lua);
  lua_createtable (lua, 0, 1);
  lua_pushcfunction (lua, index);
  lua_setfield (lua, -2, "__index");
  lua_setmetatable (lua, -2);
}

/* Returns: the argument of a printing function as text, which is charged to the render. */
static const char *
get_printable (lua_State *lua, size_t *out_length)
{
  MrSandbox *self = get_self (lua);
  const char *text;

  lua_settop (lua, 1);
  text = mr_lua_to_text (lua, 1, out_length);
  if (text == NULL)
    luaL_error (lua, _ ("the value to print is %s, and not text or a number"),
                luaL_typename (lua, 1));
  if (!g_utf8_validate_len (text, *out_length, NULL))
    luaL_error (lua, "%s", _ ("the value to print is not UTF-8 text"));

  self->printed += *out_length;
  if (self->printed > MR_SANDBOX_MAX_OUTPUT_MB * MEGABYTE)
    {
      self->past_limit = TRUE;
      luaL_error (lua, _ ("it printed more than the limit of %d MB"), MR_SANDBOX_MAX_OUTPUT_MB);
    }
  return text;
}

static int
print_text (lua_State *lua)
{
  size_t length;
  const char *text = get_printable (lua, &length);

  mr_output_add_text (&get_self (lua)->output, text, length);
  return 0;
}

static int
print_value (lua_State *lua)
{
  size_t length;
  const char *text = get_printable (lua, &length);

  mr_output_add_value (&get_self (lua)->output, text, length);
  return 0;
}

static void
push_program (MrSandbox *self)
{
  lua_State *lua = self->lua;
  const GString *text = self->program->text;

  lua_rawgeti (lua, LUA_REGISTRYINDEX, self->programs);
  if (lua_rawgeti (lua, -1, self->program->id) != LUA_TNIL)
    return;

  if (self->n_programs++ == MAX_CACHED_PROGRAMS)
    {
      lua_newtable (lua);
      lua_rawseti (lua, LUA_REGISTRYINDEX, self->programs);
      self->n_programs = 1;
    }
  lua_rawgeti (lua, LUA_REGISTRYINDEX, self->programs);
  if (luaL_loadbufferx (lua, text->str, text->len, CHUNK_NAME, "t") != LUA_OK)
    lua_error (lua);
  lua_pushvalue (lua, -1);
  lua_rawseti (lua, -3, self->program->id);
}

static int
run_program (lua_State *lua)
{
  MrSandbox *self = get_self (lua);

  push_program (self);
  push_lazy_table (lua, index_globals);
  push_lazy_table (lua, index_options);
  lua_setfield (lua, -2, "option");
  lua_pushcfunction (lua, print_text);
  lua_pushcfunction (lua, print_value);
  lua_call (lua, 3, 1);
  if (!lua_istable (lua, -1))
    return luaL_error (lua, "%s", _ ("the shared code must not return"));
  lua_rawseti (lua, LUA_REGISTRYINDEX, self->slots);
  return 0;
}

static int
run_slot (lua_State *lua)
{
  MrSandbox *self = get_self (lua);

  lua_rawgeti (lua, LUA_REGISTRYINDEX, self->slots);
  lua_rawgeti (lua, -1, self->slot);
  lua_call (lua, 0, 1);
  self->holds = lua_toboolean (lua, -1);
  return 0;
}

/* Notes the innermost line of the module while the stack still shows it. */
static int
note_line (lua_State *lua)
{
  lua_Debug frame;

  for (int level = 0; lua_getstack (lua, level, &frame); level++)
    if (lua_getinfo (lua, "Sl", &frame) && strcmp (frame.source, CHUNK_NAME) == 0)
      {
        get_self (lua)->line = (guint) frame.currentline;
        break;
      }
  return 1;
}

/* Returns: @message without the "chunk:12: " that Lua puts first. */
static const char *
skip_position (const char *message, guint64 *out_line)
{
  char *end;

  if (!g_str_has_prefix (message, "module:") && !g_str_has_prefix (message, "library:"))
    return message;
  *out_line = g_ascii_strtoull (strchr (message, ':') + 1, &end, 10);
  return g_str_has_prefix (end, ": ") ? end + 2 : message;
}

static gboolean
call (MrSandbox *self, lua_CFunction function, MrFault *fault)
{
  lua_State *lua = self->lua;
  const char *refusal;
  guint64 ignored;
  int status;

  self->line = 0;
  lua_settop (lua, 0);
  lua_pushcfunction (lua, note_line);
  lua_pushcfunction (lua, function);
  status = lua_pcall (lua, 0, 0, 1);
  if (status == LUA_OK)
    return TRUE;

  fault->code = self->past_limit || status == LUA_ERRMEM ? MR_ERROR_LIMIT : MR_ERROR_INVALID;
  if (self->line > 0)
    fault->line = mr_program_map_line (self->program, self->line);

  if (status == LUA_ERRMEM)
    fault->message = g_strdup_printf (_ ("it needs more than the limit of %d MB of memory"),
                                      MR_SANDBOX_MAX_MEMORY_MB);
  else if (lua_type (lua, -1) == LUA_TSTRING)
    fault->message = g_utf8_make_valid (skip_position (lua_tostring (lua, -1), &ignored), -1);
  else if ((refusal = mr_lua_get_refusal (lua, -1)) != NULL)
    *fault = (MrFault){ MR_ERROR_INVALID, 0, g_utf8_make_valid (refusal, -1) };
  else
    fault->message = g_strdup (_ ("it raised an error without a message"));
  return FALSE;
}

gboolean
mr_sandbox_check_syntax (const MrProgram *program, gsize offset, guint skipped, MrFault *fault)
{
  lua_State *lua = get_sandbox ()->lua;
  g_autoptr (GString) message = NULL;
  guint64 line = 1;
  const char *mention;

  lua_settop (lua, 0);
  if (luaL_loadbufferx (lua, program->text->str + offset, program->text->len - offset, CHUNK_NAME,
                        "t")
      == LUA_OK)
    return TRUE;

  message = g_string_new (skip_position (lua_tostring (lua, -1), &line));
  /* As in "'end' expected (to close 'if' at line 3)". */
  mention = strstr (message->str, "at line ");
  if (mention != NULL)
    {
      char *end;
      guint64 other = g_ascii_strtoull (mention + strlen ("at line "), &end, 10);
      g_autofree char *rest = g_strdup (end);

      g_string_truncate (message, (gsize) (mention - message->str));
      g_string_append_printf (message, "at line %u%s",
                              mr_program_map_line (program, skipped + other), rest);
    }
  g_string_replace (message, " near '__text'", "", 1);
  g_string_replace (message, " near '__value'", "", 1);
  *fault = (MrFault){ MR_ERROR_SYNTAX, mr_program_map_line (program, skipped + line),
                      g_utf8_make_valid (message->str, -1) };
  return FALSE;
}

MrSandbox *
mr_sandbox_begin (const MrProgram *program, GVariant *globals, GVariant *options)
{
  MrSandbox *self = get_sandbox ();

  self->program = program;
  self->globals = globals;
  self->options = options;
  self->printed = 0;
  self->instructions = 0;
  self->past_limit = FALSE;
  mr_output_init (&self->output);
  lua_sethook (self->lua, check_limits, LUA_MASKCOUNT, HOOK_INTERVAL);
  return self;
}

void
mr_sandbox_end (MrSandbox *self)
{
  lua_settop (self->lua, 0);
  lua_pushboolean (self->lua, FALSE);
  lua_rawseti (self->lua, LUA_REGISTRYINDEX, self->slots);
  /* Lua collects when it runs out of memory, except in the buffers of its string functions. */
  if (self->allocated > 8 * MEGABYTE)
    lua_gc (self->lua, LUA_GCCOLLECT);
  g_ptr_array_set_size (self->held, 0);
  g_ptr_array_set_size (self->waiting, 0);
  mr_output_clear (&self->output);
}

gboolean
mr_sandbox_start (MrSandbox *self, MrFault *fault)
{
  return call (self, run_program, fault);
}

gboolean
mr_sandbox_test (MrSandbox *self, guint slot, gboolean *out_holds, MrFault *fault)
{
  self->slot = slot;
  if (!call (self, run_slot, fault))
    return FALSE;
  *out_holds = self->holds;
  return TRUE;
}

char *
mr_sandbox_print (MrSandbox *self, guint slot, MrFault *fault)
{
  self->slot = slot;
  return call (self, run_slot, fault) ? mr_output_take (&self->output) : NULL;
}
