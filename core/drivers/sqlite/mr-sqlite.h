/* The driver for sqlite:PATH, which is also the embedded engine. */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_sqlite_driver;
extern const MrSyntax mr_sqlite_syntax;
