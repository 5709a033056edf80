/* Built twice, with names of one length, so that both have their code at the same offsets. */
void NAME(void (*back)(void))
{
    back();
}
