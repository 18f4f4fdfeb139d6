/* What the heap does when a library is unloaded: see unload.h. */

/* Takes the finalizers whose code is in `image` out of a list, from `first` on, and adds them to `to` unless that is
   null. */
static void move_finalizers(struct finalizer_list *from, size_t first, struct lam_extent image,
                            struct finalizer_list *to) {
    size_t kept = first;
    for (size_t i = first; i < from->length; i++) {
        if (!lam_extent_holds(image, from->items[i].closure->fnc)) from->items[kept++] = from->items[i];
        else if (to) add_finalizer(to, from->items[i]);
    }
    from->length = kept;
    /* The next collection finds the old ones again. */
    finalizers.old = 0;
}

void lam_finalize_image(struct lam_extent image) {
    lam_lock_world();
    await_other_runner();
    move_finalizers(&finalizers.waiting, 0, image, &finalizers.due);
    run_due_finalizers();
    /* Left are those that the finalizers have registered, or all if another finalizer is still running. */
    move_finalizers(&finalizers.waiting, 0, image, NULL);
    if (finalizers.runner) move_finalizers(&finalizers.due, finalizers.done + 1, image, NULL);
    lam_unlock_world();
}

static void free_allocators(void) {
    for (struct lam_allocator *allocator; (allocator = allocators.all);) {
        allocators.all = allocator->next;
        lam_platform_unmap(allocator, sizeof *allocator);
    }
    for (struct lam_share *share; (share = common.next);) {
        common.next = share->next;
        free(share->stack);
        lam_platform_unmap(share, sizeof *share);
    }
    free(common.stack);
    free(numbered_shares.items);
}

static void free_region(void) {
    if (!region.directory) return;
    for (size_t i = 0; i < region.used / HBLKSIZE; i++) free(region.directory[i].starts);
    lam_platform_unmap(region.directory, region.directory_size);
    lam_platform_unmap((void *)(region.base + FIRST_OFFSET), region.mapped - FIRST_OFFSET);
}

void lam_free_heap(void) {
    free_allocators();
    free_region();
    free(marking.entries);
    free(watched.cells.items);
    free(retained.entries);
    free(finalizers.waiting.items);
    free(finalizers.due.items);
}
