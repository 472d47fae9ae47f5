/* Turns a module's templates into one Lua program. Private to this folder. */
#pragma once

#include "base/mr-error.h"

/* The program is called with its environment and two functions, which take a template's own text
 * and a value to print. It returns a table with a function in each slot that was filled. */
typedef struct
{
  GString *text;
  GArray *lines; /* guint: for each line of @text, the line of the XML that it came from */
  guint id;      /* no other program has it */
} MrProgram;

typedef enum
{
  MR_CODE_STATEMENTS, /* shared code, which has no slot */
  MR_CODE_CONDITION,
  MR_CODE_TEMPLATE,
} MrCodeKind;

/* Why a program does not compile or run. */
typedef struct
{
  MrError code;
  guint line; /* of the XML; 0 for a module's own refusal */
  char *message;
} MrFault;

MrProgram *mr_program_new (void);
void mr_program_free (MrProgram *self);

/* Adds @source, which starts at @line of the XML. Shared code comes first. */
gboolean mr_program_add (MrProgram *self, MrCodeKind kind, guint slot, const char *source,
                         guint line, MrFault *fault);
void mr_program_finish (MrProgram *self);

/* Returns: the line of the XML behind @line of the program, counted from 1. */
guint mr_program_map_line (const MrProgram *self, guint64 line);
