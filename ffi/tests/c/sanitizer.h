/* AddressSanitizer's allocator interface, which GCC has but ships no header for. */

#ifndef SANITIZER_H
#define SANITIZER_H

#include <stddef.h>

size_t __sanitizer_get_current_allocated_bytes(void);
int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *, size_t),
                                              void (*released)(const volatile void *));

#endif
