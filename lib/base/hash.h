/* Hashes. Journals store their results, so a change here needs a new journal version. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash * UINT64_C(0xd6e8feb86659fd93) + value + 1) * HASH_MULTIPLIER;
    hash = (hash ^ hash >> 32) * HASH_MULTIPLIER;
    return hash ^ hash >> 29;
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const char *next = bytes;
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_mix(hash, word);
    }
    if (!size)
        return hash;
    word = 0;
    memcpy(&word, next, size);
    return hash_mix(hash + size, word);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}
