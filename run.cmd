@echo off
rem Installs what is missing, then runs Pulsebooth from this checkout. It takes the same arguments as ./run.
setlocal
set "scripts=%~dp0.venv\Scripts"
set "uv=%~dp0.uv\Scripts\uv.exe"
set "extra="
if "%~1"=="test" set "extra=--editable .[learn] --group dev"
if "%~1"=="setup" set "extra=--editable .[learn] --group dev"

pushd "%~dp0"
if not exist "%uv%" (
  py -3 -m venv .uv || exit /b 1
  .uv\Scripts\python -m pip install --quiet uv || exit /b 1
)
rem uv finds or fetches the Python that .python-version names.
set /p version=<.python-version
findstr /b /c:"version_info = %version%" .venv\pyvenv.cfg >nul 2>&1 || "%uv%" venv --quiet --clear .venv || exit /b 1
"%uv%" pip install --quiet --python .venv --constraint tooling\tested-versions.txt --editable ".[study]" %extra% || exit /b 1
if "%~1"=="setup" exit /b 0
if "%~1"=="test" (
  "%scripts%\pytest" %2 %3 %4 %5 %6 %7 %8 %9
  exit /b
)
popd
"%scripts%\pulsebooth" %*
