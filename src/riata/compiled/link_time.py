"""Link-time optimisation of the engine's inner functions.

numba optimises every function and makes machine code for it, then does both again in each function
that calls it. The engine's inner functions are never called from Python, so they can stay LLVM
IR until the outermost is compiled. That halves the wait at the first fit.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _IRLibrary(JITCodeLibrary):
    """A library that can be linked into another, and nothing else."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """This function and all that it calls, each linked in once."""
        own = JITCodeLibrary._get_module_for_linking
        module, seen, waiting = own(self).clone(), {self}, list(self._linking_libraries)
        while waiting:  # callers come first, since the linker drops what nothing calls yet
            if (library := waiting.pop()) not in seen:
                seen.add(library)
                module.link_in(own(library), preserve=True)
                if isinstance(library, _IRLibrary):  # any other has its callees in it already
                    waiting += library._linking_libraries
        return module

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return self  # numba asks for it only to call set_env

    def set_env(self, name: str, environment: Any) -> None:
        pass


class IRCompiler(Compiler):
    """numba's pipeline, stopped before optimisation and code generation."""

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _IRLibrary(target.codegen(), "inner"), *rest)
